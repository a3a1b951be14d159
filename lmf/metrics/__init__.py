"""From Rankings to per-user values, intervals and paired tests."""
