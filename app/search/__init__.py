"""The Search tab, and the same search as an endpoint."""
