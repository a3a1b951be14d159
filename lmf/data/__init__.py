"""From a file to interactions, and from interactions to a split."""
