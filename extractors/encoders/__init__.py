"""The pretrained models that a search uses."""
