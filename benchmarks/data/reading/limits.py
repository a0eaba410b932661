"""Size limits on input, which are checked before the memory is allocated."""

from benchmarks.errors import InputError

LIMITS = {
    "bytes": 1_000_000_000,
    "cells": 50_000_000,
    "columns": 20_000,
    "files": 20_000,
    "values": 100_000_000,  # series × steps × columns, including missing values
}


def check_limit(
    unit: str, count: int, subject: str, advice: str = "Use a subset of the data."
) -> None:
    """Raise if `count` exceeds `LIMITS[unit]`. `subject` starts the message: "sales.csv has"."""
    if count > LIMITS[unit]:
        raise InputError(f"{subject} {count:,} {unit}; the limit is {LIMITS[unit]:,}. {advice}")
