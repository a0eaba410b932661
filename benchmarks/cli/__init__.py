"""The command line, one module per command. `--help` must not import NumPy or pandas."""
