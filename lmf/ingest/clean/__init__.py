"""Cells become ids, numbers and times, and every row is accounted for."""
