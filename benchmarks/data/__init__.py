"""Datasets, and the tasks that are built from them."""
