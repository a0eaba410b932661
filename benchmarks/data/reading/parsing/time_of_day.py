"""Parse times of day and UTC offsets."""

import re
from math import nan

from benchmarks.data.calendars.units import DAY, HOUR, MINUTE

# Must be valid for both `re` and Arrow's RE2.
DATE_TIME_PATTERN = (
    r"(?s)^(?P<date>.*?)(?:(?:T|[\s,_]+)(?P<time>\d{1,2}(?::\d\d| ?[AaPp][Mm]).*))?$"
)
TIME_OF_DAY_PATTERN = re.compile(
    r"(?P<hour>\d{1,2})(?=:|\s?[ap])(:(?P<minute>[0-5]\d)(:(?P<second>[0-5]\d([.,]\d+)?))?)?"
    r"(\s?(?P<meridiem>[ap])\.?m\.?)?\s?(?P<zone>[a-z]{1,4})?\s?"
    r"((?P<sign>[-+])(?P<offset_hours>\d\d?):?(?P<offset_minutes>[0-5]\d)?)?(\[.*\])?",
    re.IGNORECASE,
)
OFFSET_HOURS_BY_ZONE = {
    "Z": 0,
    "UTC": 0,
    "GMT": 0,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "JST": 9,
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
}


def parse_time_of_day(text: str) -> tuple[float, float]:
    """Return seconds since midnight (NaN if invalid) and seconds ahead of UTC (NaN if absent)."""
    if not text:
        return 0, nan
    match = TIME_OF_DAY_PATTERN.fullmatch(text)
    if match is None or (match["zone"] or "Z").upper() not in OFFSET_HOURS_BY_ZONE:
        return nan, nan
    hour = int(match["hour"])
    if match["meridiem"]:
        if hour > 12:
            return nan, nan
        hour = hour % 12 + (12 if match["meridiem"].lower() == "p" else 0)
    second = round(float((match["second"] or "0").replace(",", ".")))
    seconds = hour * HOUR + int(match["minute"] or 0) * MINUTE + second
    return (seconds if seconds <= DAY else nan), _parse_utc_offset(match)


def _parse_utc_offset(match: re.Match[str]) -> float:
    if match["sign"]:
        seconds = int(match["offset_hours"]) * HOUR + int(match["offset_minutes"] or 0) * MINUTE
        return -seconds if match["sign"] == "-" else seconds
    return OFFSET_HOURS_BY_ZONE[match["zone"].upper()] * HOUR if match["zone"] else nan
