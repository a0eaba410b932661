"""Hyperparameter search (`--trials`) on validation windows before the first origin."""
