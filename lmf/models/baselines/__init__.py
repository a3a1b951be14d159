"""The models that LMF is compared with."""
