"""The options that describe a data file: column roles, formats and parsing rules."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from benchmarks.config.option_types import FlagGroup, Names, Option, Text, split_list, wrap_scalar

COLUMN_LIST_FIELDS = ("time", "id", "target", "past", "future", "static")

SeasonLengths = Annotated[
    tuple[Annotated[float, Field(ge=1, allow_inf_nan=False)], ...],
    BeforeValidator(wrap_scalar),
    BeforeValidator(split_list),
]

ReadFlag = partial(Option, group=FlagGroup.READING)
ColumnsFlag = partial(ReadFlag, metavar="COLS", is_list=True)


class ReadOptions(BaseModel):
    """How to read a data file. An unset option is inferred, unless the file is ambiguous."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True
    )

    time: Annotated[
        Names | None, ColumnsFlag("the time column, or its parts; '' to number the rows")
    ] = None
    target: Annotated[Names | None, ColumnsFlag("the columns to forecast")] = None
    # Not `is_list`: `split_column_lists` splits the value, unless it is the name of a column.
    id: Annotated[Names | None, ReadFlag("the columns that identify each series", "COLS")] = None
    past: Annotated[Names, ColumnsFlag("covariates known up to the origin")] = ()
    future: Annotated[Names, ColumnsFlag("covariates known in advance")] = ()
    static: Annotated[Names, ColumnsFlag("attributes that are constant in each series")] = ()
    season: Annotated[
        SeasonLengths | None, ReadFlag("season lengths in steps; 1 for none", "N[,N]", is_list=True)
    ] = None
    sheet: Annotated[str | None, ReadFlag("the sheet of a workbook", "NAME")] = None
    encoding: Annotated[
        str | None, ReadFlag("the encoding of a text file, such as cp1251 or gbk", "NAME")
    ] = None
    date_format: Annotated[
        str | None, ReadFlag("the strptime format of the dates, such as %d/%m/%Y", "FORMAT")
    ] = None
    decimal: Annotated[
        Literal[".", ","] | None, ReadFlag("the decimal separator, . or ,", "MARK")
    ] = None
    duplicates: Annotated[
        Literal["mean", "sum", "first", "last"] | None,
        ReadFlag("aggregate rows with the same time: mean, sum, first or last", "HOW"),
    ] = None
    absent_rows: Annotated[
        Literal["zero", "missing"] | None,
        ReadFlag("the value of a time step that has no row", "zero|missing"),
    ] = None
    holidays: Annotated[
        str | None, ReadFlag("add a country's holidays as a future covariate", "COUNTRY")
    ] = None
    start: Annotated[Text | None, ReadFlag("exclude the rows before this time", "TIME")] = None
    end: Annotated[Text | None, ReadFlag("exclude the rows after this time", "TIME")] = None

    def split_column_lists(self, is_column: Callable[[str], bool]) -> Self:
        """Split each single name `a,b` at its commas, unless it is the name of a column."""
        changes = {}
        for field in COLUMN_LIST_FIELDS:
            match getattr(self, field):
                case [name] if "," in name and not is_column(name):
                    changes[field] = tuple(split_list(name))
        return self.model_copy(update=changes)
