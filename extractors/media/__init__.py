"""Reads video and sound files: what they hold, their frames and their samples."""
