"""The lmf command."""
