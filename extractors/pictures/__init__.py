"""Which pictures of a video are taken, and their index."""
