"""Everything that uses Dask (the `cluster` extra)."""
