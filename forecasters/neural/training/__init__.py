"""The XLA-compiled training loop, which all seeds of a network share."""
