"""An evaluation's measures, figures and table of cases."""
