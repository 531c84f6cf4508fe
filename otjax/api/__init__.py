"""Turns names and defaults into parts, and adds `plot`, `save` and `report` to the records."""
