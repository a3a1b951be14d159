"""Bytes become a table."""
