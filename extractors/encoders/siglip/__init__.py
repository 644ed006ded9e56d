"""SigLIP 2, the default picture encoder."""
