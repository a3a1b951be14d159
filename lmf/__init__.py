"""LMF Lab: train Logistic Matrix Factorization and evaluate recommenders."""
