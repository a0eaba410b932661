"""The forecasting models and their interface. Importing this package does not load TensorFlow."""

from forecasters.interface import (
    QUANTILE_LEVELS,
    FitSummary,
    Forecast,
    Forecaster,
    History,
    UnsuitableError,
)

__all__ = ["QUANTILE_LEVELS", "FitSummary", "Forecast", "Forecaster", "History", "UnsuitableError"]
