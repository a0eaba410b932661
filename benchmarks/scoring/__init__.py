"""From forecasts to errors: metrics, prediction intervals, bounds and ensembles."""
