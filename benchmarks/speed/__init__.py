"""How long things take, beside a baseline."""
