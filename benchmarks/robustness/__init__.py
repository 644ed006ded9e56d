"""Damaged files and many visitors."""
