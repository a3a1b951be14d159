"""Runs, background jobs, searches and the workspace that stores them."""
