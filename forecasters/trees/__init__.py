"""A global gradient-boosted tree model, on the LightGBM library."""
