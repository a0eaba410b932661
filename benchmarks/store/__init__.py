"""On-disk storage: the forecast cache and the output directory of each run."""
