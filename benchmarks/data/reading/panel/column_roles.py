"""Assign the time, id and target columns, inferring those that no option names."""

from collections import Counter
from dataclasses import dataclass

from benchmarks.config.read_options import ReadOptions
from benchmarks.data.reading.formats.loader import FILE_NAME_COLUMN
from benchmarks.data.reading.panel.id_column import find_id_column
from benchmarks.data.reading.parsing.cell_types import (
    CellType,
    infer_majority_type,
    is_consecutive,
    is_time_column_name,
)
from benchmarks.data.reading.parsing.periods import (
    PERIODS_PER_YEAR,
    find_date_parts,
    has_period_codes,
)
from benchmarks.data.reading.table import (
    RawTable,
    get_default_column_name,
    match_regex,
    sample_cells,
)
from benchmarks.errors import InputError
from benchmarks.formatting import format_list, normalize_name

FIRST_DEFAULT_NAME = get_default_column_name(0)
INDEX_NAMES = {FIRST_DEFAULT_NAME, "unnamed: 0", "index", "level_0", "__null_dask_index__"}
INDEX_NAMES |= {"id", "#", "no", "no.", "row"}
MIN_WIDE_FORMAT_COLUMN_COUNT = 101  # suggests one series per row, as in the M4 files
COUNT_WORDS = {2: "two", 3: "three", 4: "four", 5: "five"}
EXCLUSIVE_FLAG_GROUPS = (
    ("--time", "--id", "--target"),
    ("--id", "--target", "--past", "--future"),
    ("--static", "--target", "--past", "--future"),
)


@dataclass(frozen=True)
class ColumnRoles:
    time: tuple[str, ...]  # empty: the rows are numbered
    id: tuple[str, ...]  # empty: there is one series
    targets: tuple[str, ...]
    past: tuple[str, ...]
    future: tuple[str, ...]
    static: tuple[str, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.time, *self.id, *self.targets, *self.past, *self.future, *self.static)


def get_named_columns(options: ReadOptions) -> dict[str, tuple[str, ...]]:
    """Return the column names in `options`, by flag, in the order of `ColumnRoles`."""
    return {
        "--time": options.time or (),
        "--id": options.id or (),
        "--target": options.target or (),
        "--past": options.past,
        "--future": options.future,
        "--static": options.static,
    }


def assign_roles(table: RawTable, options: ReadOptions) -> ColumnRoles:
    columns_by_flag = {
        flag: tuple(table.resolve_column(name, flag) for name in names)
        for flag, names in get_named_columns(options).items()
    }
    if defaults := table.default_roles:
        if options.time == ():  # empty cells have no rows, so numbering would close the gaps
            raise InputError(f"{table.name} has time across its columns. Omit --time ''.")
        columns_by_flag["--target"] = columns_by_flag["--target"] or (defaults.target,)
        columns_by_flag["--time"] = columns_by_flag["--time"] or defaults.time
        if options.id is None:
            columns_by_flag["--id"] = defaults.id
    _check_overlap(table, columns_by_flag)
    if defaults:
        return ColumnRoles(*columns_by_flag.values())
    assigned = {column for columns in columns_by_flag.values() for column in columns}
    unassigned = [column for column in table.columns if column not in assigned]
    if options.time is not None and columns_by_flag["--id"] and columns_by_flag["--target"]:
        unassigned = []  # no role remains to be inferred
    column_types = {column: _infer_column_type(table, column) for column in unassigned}
    time_columns = columns_by_flag["--time"]
    if options.time is None:
        # A part of the date may be a covariate too, but the time cannot be the target.
        time_columns = find_time_columns(
            table, column_types, needs_target=not columns_by_flag["--target"]
        )
    for column in (*time_columns, FILE_NAME_COLUMN):
        column_types.pop(column, None)
    id_columns = columns_by_flag["--id"]
    if options.id is None:
        id_columns = _infer_id_columns(
            table, column_types, time_columns, columns_by_flag["--static"], options
        )
        for column in id_columns:
            column_types.pop(column, None)
    targets = columns_by_flag["--target"] or (_find_target(table, column_types, time_columns),)
    inferred_columns = {"--time": time_columns, "--id": id_columns, "--target": targets}
    return ColumnRoles(*(columns_by_flag | inferred_columns).values())


def _infer_id_columns(
    table: RawTable,
    column_types: dict[str, CellType],
    time_columns: tuple[str, ...],
    static_columns: tuple[str, ...],
    options: ReadOptions,
) -> tuple[str, ...]:
    """Return at most one id column. It is a static column only if no other one qualifies."""
    id_column = find_id_column(table, column_types, time_columns, options)
    if id_column is None and static_columns:
        static_types = {column: _infer_column_type(table, column) for column in static_columns}
        id_column = find_id_column(table, column_types | static_types, time_columns, options)
    return () if id_column is None else (id_column,)


def _infer_column_type(table: RawTable, column: str) -> CellType:
    cell_type = infer_majority_type(sample_cells(table.columns[column]))
    is_label = column in table.categorical or column == FILE_NAME_COLUMN
    return "text" if cell_type == "number" and is_label else cell_type


def _filter_by_type(column_types: dict[str, CellType], cell_type: CellType) -> list[str]:
    return [column for column in column_types if column_types[column] == cell_type]


def _check_overlap(table: RawTable, columns_by_flag: dict[str, tuple[str, ...]]) -> None:
    for flags in EXCLUSIVE_FLAG_GROUPS:
        counts = Counter(column for flag in flags for column in columns_by_flag[flag])
        for column, count in counts.items():
            if count > 1:
                flag_list = " and ".join(flag for flag in flags if column in columns_by_flag[flag])
                raise InputError(
                    f"{column} of {table.name} is named twice, in {flag_list}. Name it once."
                )


def find_time_columns(
    table: RawTable, column_types: dict[str, CellType], needs_target: bool = False
) -> tuple[str, ...]:
    """Return the columns of `column_types` that hold the time."""
    if ds_columns := [column for column in table.find_columns(["ds"]) if column in column_types]:
        return (ds_columns[0],)
    date_columns = _filter_by_type(column_types, "date")
    date_columns = [column for column in date_columns if column != FILE_NAME_COLUMN] or date_columns
    time_of_day_columns = _filter_by_type(column_types, "time_of_day")
    parts = find_date_parts(table, column_types)
    if parts.keys() & PERIODS_PER_YEAR:  # a fiscal year such as 2017-18 also parses as a date
        date_columns = [column for column in date_columns if column != parts.get("year")]
    if any(
        not table.columns[other].equals(table.columns[date_columns[0]])
        for other in date_columns[1:]
    ):
        raise _make_ambiguity_error(table, "columns of dates", date_columns, "--time")
    if date_columns:
        suffix_columns = time_of_day_columns[:1]
        if not suffix_columns and "hour" in parts:
            suffix_columns = [parts[part] for part in ("hour", "minute") if part in parts]
        if suffix_columns and _needs_time_of_day(table, date_columns[0]):
            return (date_columns[0], *suffix_columns)
        return (date_columns[0],)
    if "year" in parts and (len(column_types) > 1 or not needs_target):
        period_columns = [column for column in column_types if has_period_codes(table, column)]
        if len(parts) == 1 and period_columns:  # unknown codes are a parse error, not ids
            return (parts["year"], period_columns[0])
        redundant_parts = {"quarter", "week"} if "month" in parts else set()
        return (
            *(column for part, column in parts.items() if part not in redundant_parts),
            *time_of_day_columns[:1],
        )
    return _find_undated_time_column(table, column_types, needs_target)


def _needs_time_of_day(table: RawTable, date_column: str) -> bool:
    """Return whether the dates repeat and are all at midnight."""
    unique_dates = table.columns[date_column].unique()
    is_midnight = match_regex(unique_dates[:500], r"[^:]*|.*[T ]00:00(:00)?(\.0*)?").all()
    return bool(is_midnight) and len(unique_dates) < len(table)


def _find_undated_time_column(
    table: RawTable, column_types: dict[str, CellType], needs_target: bool
) -> tuple[str, ...]:
    """Return at most one time column, for a table in which no column was recognized as dates."""
    numeric_columns = _filter_by_type(column_types, "number")
    candidates = [
        column
        for column, cell_type in column_types.items()
        if not (needs_target and numeric_columns == [column])
        and _may_be_time(table, column, cell_type)
    ]
    candidates = [column for column in candidates if is_time_column_name(column)] or candidates
    if len(candidates) > 1:
        raise _make_ambiguity_error(table, "columns that could be the time", candidates, "--time")
    return tuple(candidates)


def _may_be_time(table: RawTable, column: str, cell_type: CellType) -> bool:
    """Return whether `column` must be tried as the time, so that a parse error is reported."""
    if cell_type == "empty" or column == FILE_NAME_COLUMN:
        return False
    if is_time_column_name(column) or cell_type == "time_of_day":
        return True
    if column != next(iter(table.columns)):
        return False
    cells = table.columns[column]
    if cell_type == "text":
        return bool(match_regex(cells, r".*\d.*").all()) and len(cells.unique()) == len(cells)
    if match_regex(cells[:1000], r"(19|20)\d\d[1-4]").all() and len(cells.unique()) > 4:
        return True  # a year and a quarter
    return is_consecutive(cells) and (column == FIRST_DEFAULT_NAME or len(table.columns) == 2)


def _find_target(
    table: RawTable, column_types: dict[str, CellType], time_columns: tuple[str, ...]
) -> str:
    candidates = _filter_by_type(column_types, "number")
    if [normalize_name(column) for column in time_columns] == ["ds"]:
        candidates = [name for name in column_types if normalize_name(name) == "y"] or candidates
    if len(candidates) > 1:
        candidates = [name for name in candidates if not is_row_number(table, name)] or candidates
    if len(candidates) > 1:
        raise _make_ambiguity_error(table, "numeric columns", candidates, "--target")
    if not candidates and len(column_types) != 1:
        raise InputError(
            f"{table.name} has no numeric column to forecast among {format_list(table.columns)}. "
            "Name one with --target."
        )
    return (candidates or list(column_types))[0]


def is_row_number(table: RawTable, column: str) -> bool:
    """Return whether `column` is a row index that was exported with the data."""
    name = normalize_name(column)
    is_headerless = name == FIRST_DEFAULT_NAME and get_default_column_name(1) in table.columns
    if name not in INDEX_NAMES or is_headerless:
        return False
    return bool(match_regex(table.columns[column], r"\d+").all())


def _make_ambiguity_error(table: RawTable, noun: str, columns: list[str], flag: str) -> InputError:
    count = COUNT_WORDS.get(len(columns), len(columns))
    message = f"{table.name} has {count} {noun}: {format_list(columns)}. Choose one with {flag}."
    if len(columns) >= MIN_WIDE_FORMAT_COLUMN_COUNT:
        message += " If each row is a competition's series, pass --test-data."
    return InputError(message)
