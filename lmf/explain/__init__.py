"""One data set, one user or one item in detail, and worked formulas."""
