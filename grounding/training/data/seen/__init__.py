"""Examples about the picture."""
