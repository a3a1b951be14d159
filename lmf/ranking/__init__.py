"""From a model's scores, or imported lists, to Rankings."""
