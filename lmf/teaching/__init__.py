"""The lessons, the homework and their charts."""
