"""Opens the bytes of a file as a Table."""
