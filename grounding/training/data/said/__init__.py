"""Examples about what is said."""
