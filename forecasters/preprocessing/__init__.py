"""Prepare a history for the built-in models: outliers, covariate limits and local time."""
