"""Name a series in a message."""

from collections.abc import Sequence


def format_series_name(
    ids: Sequence[str], targets: Sequence[str], series_index: int, target_index: int
) -> str:
    """Return the id, the target or both, whichever is needed to identify the series."""
    if len(targets) == 1:
        return ids[series_index]
    if len(ids) == 1:
        return targets[target_index]
    return f"{ids[series_index]} ({targets[target_index]})"


def format_id_suffix(ids: Sequence[str], series_index: int) -> str:
    """Return " of ID", or an empty string if there is only one series."""
    return f" of {ids[series_index]}" if len(ids) > 1 else ""
