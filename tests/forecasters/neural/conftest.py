"""Configure TensorFlow before any test module in this directory imports Keras."""

import forecasters.neural.training.runtime  # noqa: F401
