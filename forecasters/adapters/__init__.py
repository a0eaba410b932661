"""Adapt plain functions and the models of other libraries to the `Forecaster` interface."""
