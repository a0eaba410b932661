"""The engine: plan and run the fits of a suite, score them, and save the run."""
