"""Subtitle files and tracks."""
