"""Read external forecasts: a cross-validation table of another tool, or a `future.csv`.

reader     the entry point: forecasts as arrays aligned with a dataset
columns    which column holds which key, model or quantile
keys       each row's series, target, origin and time as indices into the dataset
"""
