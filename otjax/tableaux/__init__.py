"""Tableaux and data: with labels on the host, and as arrays for JAX."""
