"""Searches, grids, trade-offs and diagnosis."""
