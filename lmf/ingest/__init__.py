"""Reads a file, a folder or a query's result into Interactions."""
