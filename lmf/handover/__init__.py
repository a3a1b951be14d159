"""Exports: a recommender that keeps its ids, its model file, its lists and its recipe."""
