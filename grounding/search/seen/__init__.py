"""The search of what is seen."""
