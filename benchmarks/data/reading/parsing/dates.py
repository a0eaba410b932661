"""Tokenize dates of an unknown format, and build dates from the tokens.

The *shape* of a date has one letter per token: Y for a four-digit number, n for a shorter one, and
M, Q and W for a month, a quarter and a week. "31 Jan 2020" has the shape "nMY". A *field order*
such as "dmy" assigns a meaning to each token.
"""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date

import numpy as np

from forecasters.interface import TimeArray

MONTH_NAMES = (  # English, German, French, Spanish, Portuguese, Italian, Dutch; without accents
    "january januar janvier janv enero janeiro gennaio januari",
    "february februar fevrier fevr febrero fevereiro febbraio februari",
    "march marz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet juil julio julho luglio",
    "august aout agosto augustus",
    "september sept septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dezembro dicembre",
)
MONTH_BY_NAME = {
    spelling: month
    for month, names in enumerate(MONTH_NAMES, start=1)
    for name in names.split()
    for spelling in (name, name[:3])
    if spelling != "jui"  # both juin and juillet
}
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
IGNORED_WORDS = {"st", "nd", "rd", "th", "of", "de", *WEEKDAYS, *(day[:3] for day in WEEKDAYS)}
LETTER_BY_PREFIX = {
    "q": "Q",
    "qtr": "Q",
    "quarter": "Q",
    "w": "W",
    "week": "W",
    "kw": "W",
    "m": "M",
}

FIELD_ORDERS = {  # by shape
    "nnY": ("dmy", "mdy"),
    "nnn": ("dmy", "mdy", "ymd"),
    "Ynn": ("ymd",),
    "YMn": ("ymd",),
    "nMY": ("dmy",),
    "nMn": ("dmy",),
    "MnY": ("mdy",),
    "Mnn": ("mdy",),
    "Yn": ("ym",),
    "nY": ("my",),
    "YM": ("ym",),
    "MY": ("my",),
    "Mn": ("my",),
    "nM": ("ym",),
    "YQ": ("yq",),
    "QY": ("qy",),
    "Qn": ("qy",),
    "nQ": ("yq",),
    "YW": ("yw",),
    "WY": ("wy",),
    "YWn": ("ywd",),
}
MAX_FUTURE_YEARS = 15  # how far in the future a series with two-digit years may end

type DateTokens = tuple[str, tuple[int, ...]]  # the shape, and a number for each of its letters


def tokenize_date(text: str) -> DateTokens:
    """Return the shape and the numbers of `text`. Both are empty if it has an unknown word."""
    text = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).lower()  # accents
    text = re.sub(r"^([1-4])q(?=\s?\d\d)", r"q\1 ", text)
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text)
    shape, numbers, pending_letter = "", [], ""
    for word in re.findall(r"[0-9]+|[^\W0-9_年月日]+|[$€£%()+]", text):
        if word in LETTER_BY_PREFIX and not pending_letter:
            pending_letter = LETTER_BY_PREFIX[word]
        elif word in MONTH_BY_NAME:
            shape += "M"
            numbers.append(MONTH_BY_NAME[word])
        elif word.isascii() and word.isdigit() and len(word) in (1, 2, 4):
            shape += pending_letter or ("Y" if len(word) == 4 else "n")
            numbers.append(int(word))
            pending_letter = ""
        elif word not in IGNORED_WORDS:
            return "", ()
    return ("", ()) if pending_letter else (shape, tuple(numbers))


def looks_like_date(text: str) -> bool:
    shape, _ = tokenize_date(text)
    is_number = shape in ("Yn", "nY") and re.search(r"^[-−]|\d[.,]\d", text)
    return shape in FIELD_ORDERS and not is_number


def build_dates(tokens: Sequence[DateTokens], shape: str, order: str) -> TimeArray:
    """Return the dates in the field `order`, with NaT for another shape or an invalid date."""
    max_year = None if "Y" in shape else date.today().year + MAX_FUTURE_YEARS
    dates = [
        _build_date(dict(zip(order, numbers, strict=True)), max_year)
        if token_shape == shape
        else None
        for token_shape, numbers in tokens
    ]
    return np.array(dates, dtype="datetime64[D]")


def _build_date(fields: dict[str, int], max_year: int | None) -> date | None:
    """Return the date, or None if it is invalid. With `max_year`, the year has two digits."""
    year = fields["y"] if max_year is None else max_year - (max_year - fields["y"]) % 100
    try:
        if "w" in fields:
            return date.fromisocalendar(year, fields["w"], fields.get("d", 1))
        month = 3 * fields["q"] - 2 if "q" in fields else fields["m"]
        return date(year, month, fields.get("d", 1))
    except ValueError:
        return None


def resolve_century(times: TimeArray, reference_times: TimeArray | None) -> TimeArray:
    """Shift `times`, parsed from two-digit years, by whole centuries into one contiguous span."""
    years = times.astype("datetime64[Y]").astype(np.int64) + 1970
    current_year = date.today().year
    if reference_times is None:
        max_year = current_year + MAX_FUTURE_YEARS
    else:
        max_year = reference_times.max().astype("M8[Y]").item().year + MAX_FUTURE_YEARS
    full_years = max_year - (max_year - years) % 100
    unique_years = np.unique(full_years)
    gaps = np.diff(unique_years)
    gap_at_pivot = unique_years[0] + 100 - unique_years[-1]
    if gaps.size and gap_at_pivot < gaps.max() and gap_at_pivot <= 2 * gaps.min():
        full_years[full_years > unique_years[gaps.argmax()]] -= 100
    # A history cannot start in the future.
    if reference_times is None and full_years.min() > current_year + 1:
        full_years -= 100
    months = times.astype("datetime64[M]")
    return np.asarray((months + 12 * (full_years - years)).astype(times.dtype) + (times - months))


def compute_regularity(dates: TimeArray) -> float:
    """Return the median interval between unique `dates` over the mean interval, at most 1."""
    intervals = np.diff(np.unique(dates)).astype(np.int64)
    if not intervals.size:
        return 1.0
    return float(min(1, np.median(intervals) * len(intervals) / intervals.sum()))


def build_date_format(example: str, order: str) -> str:
    """Return the --date-format that parses the all-numeric date `example` in the field `order`."""
    letters = iter(order)
    return re.sub(
        r"\d+",
        lambda digits: "%" + (next(letters) if len(digits[0]) < 4 else next(letters).upper()),
        example,
    )
