"""The runner, and what it returns."""
