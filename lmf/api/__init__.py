"""What the public functions in lmf.api.functions return, and what only they need."""
