"""Timed lines of text, from subtitles or speech."""
