"""The search of what is said."""
