"""Plan the fits of a run, look them up in the forecast cache, and run the rest in workers."""
