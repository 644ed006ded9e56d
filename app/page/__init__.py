"""Puts the tabs together, and serves them."""
