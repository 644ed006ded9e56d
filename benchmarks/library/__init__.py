"""A library's accuracy, speed and scale."""
