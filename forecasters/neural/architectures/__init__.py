"""The architectures, by family. The registry lists every `@architecture` in this directory.

A builder receives `past` (batch, time, channel), where each time step is one patch of the
look-back window, and `future` (batch, horizon, channel). `past` includes the covariates of the
horizon. The first line of a builder's docstring is the model's summary in `list` and in reports.
"""
