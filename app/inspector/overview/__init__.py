"""A run's measures, figures and table of cases."""
