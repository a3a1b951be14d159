"""A file becomes data."""
