"""The verdict in words, and the file that carries it."""
