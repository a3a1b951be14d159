"""What leaves the lab: a recommender that knows its ids, its file, and a recipe."""
