"""Runs: training them, and comparing them."""
