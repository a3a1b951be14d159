"""The core types: events, interactions, splits and folds."""
