"""A table's header, its layout and the roles of its columns."""
