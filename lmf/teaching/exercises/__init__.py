"""Exercises with other numbers for each student, their hand-in files, and the marks."""
