"""The dates of a holiday calendar: of a country, a subdivision or an exchange."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from benchmarks.errors import InputError, make_unknown_name_error
from benchmarks.formatting import normalize_name
from forecasters.interface import TimeArray

if TYPE_CHECKING:
    from holidays import HolidayBase


def get_holiday_dates(code: str, times: TimeArray, *, observed: bool = True) -> TimeArray:
    """Return the holidays in the years of `times` and the adjacent years, in ascending order.

    `observed` includes the weekdays that substitute for holidays at weekends.
    """
    if times.dtype.kind != "M":
        raise InputError("--holidays requires dates, but the data has numbered steps.")
    first_year, last_year = (
        int(time.astype("M8[Y]").astype(int)) + 1970 for time in (times.min(), times.max())
    )
    years = range(max(1, first_year - 1), min(last_year + 2, 9999))
    calendar = _load_calendar(code, years, observed)
    if first_year < calendar.start_year or last_year > calendar.end_year:
        advice = "Pass the holidays in a --future column."
        if last_year <= calendar.end_year:
            advice = f"Add --start {calendar.start_year}-01-01, or pass the holidays with --future."
        raise InputError(
            f"--holidays {code} covers the years {calendar.start_year} to {calendar.end_year}, but "
            f"the steps run from {first_year} to {last_year}. {advice}"
        )
    return np.array(sorted(calendar), dtype="M8[D]")


def _load_calendar(code: str, years: range, observed: bool) -> HolidayBase:
    """Load the holidays for a case-insensitive `code`, such as `US`, `DE-BY` or `NYSE`."""
    import holidays
    from holidays.registry import EntityLoader

    entity, _, subdivision = (part.strip() for part in code.partition("-"))
    entity = entity.upper()
    load_holidays: Callable[..., HolidayBase]
    if entity in EntityLoader.get_country_codes():
        load_holidays = holidays.country_holidays
    elif entity in EntityLoader.get_financial_codes():
        load_holidays = holidays.financial_holidays
    else:
        raise InputError(
            f"--holidays {code} is not a known calendar. Pass an ISO code, such as US, GB or "
            "DE-BY, or an exchange, such as NYSE."
        )
    if not subdivision:
        return load_holidays(entity, years=years, observed=observed)
    calendar = load_holidays(entity)
    names = {
        normalize_name(alias): alias
        for alias in (*calendar.subdivisions_aliases, *calendar.subdivisions)
    }
    name = names.get(normalize_name(subdivision), subdivision.upper())
    try:
        return load_holidays(entity, subdiv=name, years=years, observed=observed)
    except NotImplementedError as error:
        raise make_unknown_name_error(
            "subdivision", subdivision, calendar.subdivisions, f"--holidays {entity}"
        ) from error
