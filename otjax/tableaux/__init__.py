"""Tableaux as arrays without labels: what grammars and learners are given."""
