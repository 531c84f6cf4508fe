"""Readers and writers for the files of other programs."""
