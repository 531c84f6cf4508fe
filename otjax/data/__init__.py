"""Labelled tableaux, frequencies and morphology, validated and held on the host."""
