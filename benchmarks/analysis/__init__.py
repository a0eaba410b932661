"""From the saved errors of a run to ranks, confidence intervals and tests."""
