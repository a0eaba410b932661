"""The steps of the preprocessing pipeline. They depend only on NumPy."""
