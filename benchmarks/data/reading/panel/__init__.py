"""Convert a table to a `Dataset`."""
