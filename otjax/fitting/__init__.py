"""Fitting grammars by likelihood, and the statistics that go with it."""
