"""Labels, predictions, and how well the two agree."""
