"""Packed tables, and the searches in them. Every trick for one kind of processor is here."""
