"""Plot the figures of a report, which `registry` lists, and that of a future forecast."""
