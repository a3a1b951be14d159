"""Logistic matrix factorization: its objective, solvers, fold-in and explanation."""
