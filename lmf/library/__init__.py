"""What the public functions in lmf.api return, and what only they need."""
