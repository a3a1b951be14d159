"""Converts cells to ids, numbers and times, and counts every row that is dropped."""
