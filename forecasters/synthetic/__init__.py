"""Processes that generate data, and the oracle, which forecasts with their true equations."""
