"""Recommenders behind one interface."""
