"""Merge several finished runs into one run directory, for `report RUN RUN --name NAME`."""
