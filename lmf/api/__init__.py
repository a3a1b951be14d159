"""The public functions and what they return. The commands call them too."""
