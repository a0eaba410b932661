"""Suites and options: their fields, defaults and validation, and suite files."""
