"""The workspace on disk, its schema and its migrations."""
