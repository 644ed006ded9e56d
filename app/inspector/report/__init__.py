"""The overview and the worst cases as one HTML file."""
