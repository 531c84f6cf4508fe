"""Ranking logic, typologies, and why learners fail."""
