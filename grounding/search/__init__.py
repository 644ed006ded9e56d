"""The default search: small networks that read evidence, and so need no vocabulary."""
