"""Format scores, intervals and durations."""

import math
from collections.abc import Iterable

from benchmarks.scoring.metrics import COVERAGE_METRICS, METRICS

MISSING_VALUE_TEXT = "–"
DEFAULT_FORMAT = "z.3f"
PERCENT_FORMATS = {"bias": "z,.1%", **dict.fromkeys(COVERAGE_METRICS, ".0%")}


def choose_number_format(metric: str, values: Iterable[float]) -> str:
    """Return one format spec for a column: 3 or 4 significant digits of its median magnitude."""
    if metric in PERCENT_FORMATS:
        return PERCENT_FORMATS[metric]
    magnitudes = sorted(abs(value) for value in values if math.isfinite(value) and value)
    if (metric in METRICS and METRICS[metric].is_skill_score) or not magnitudes:
        return DEFAULT_FORMAT
    exponent = math.floor(math.log10(magnitudes[len(magnitudes) // 2]))
    if not -4 <= exponent < 9:
        return "z.2e"
    decimal_count = max(3 - exponent, 0) if exponent >= 0 else 2 - exponent
    return f"z,.{decimal_count}f"


def format_number(value: float, format_spec: str = DEFAULT_FORMAT) -> str:
    if not math.isfinite(value):
        return MISSING_VALUE_TEXT
    return f"{value:.2e}" if abs(value) >= 1e9 else format(value, format_spec)


def format_interval(low: float, high: float, format_spec: str) -> str:
    if not low <= high:  # also true if either limit is NaN
        return MISSING_VALUE_TEXT
    return f"{format_number(low, format_spec)} to {format_number(high, format_spec)}"


def format_percent(fraction: float) -> str:
    """Return `fraction` as a percentage, with one decimal below 10%."""
    return format_number(fraction, "z.1%" if abs(fraction) < 0.0995 else "z,.0%")


def format_duration(seconds: float) -> str:
    if not math.isfinite(seconds):
        return MISSING_VALUE_TEXT
    if seconds < 0.01:
        return "<0.01 s"
    if seconds < 1:
        return f"{seconds:.2f} s"
    if seconds < 120:
        return f"{seconds:.1f} s"
    if seconds < 7200:
        return f"{seconds / 60:.1f} min"
    return f"{seconds / 3600:.1f} h"
