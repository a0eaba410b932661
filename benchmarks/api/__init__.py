"""The Python API: the six commands, their options and their results."""
