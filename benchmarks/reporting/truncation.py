"""Truncate long text, and abbreviate names without making them ambiguous."""

import os
from collections.abc import Sequence

from rich.cells import cell_len

from benchmarks.formatting import escape_control_characters


def truncate_middle(text: str, max_length: int) -> str:
    """Replace the middle of a long `text` with an ellipsis: names usually differ at one end."""
    text = escape_control_characters(text)
    if len(text) <= max_length:
        return text
    suffix_length = (max_length - 1) // 2
    return f"{text[: max_length - 1 - suffix_length]}…{text[-suffix_length:]}"


def abbreviate_name(name: str, names: Sequence[str], max_width: int) -> str:
    """Return a label of about `max_width` terminal cells that matches no other of `names`."""
    if (width := cell_len(name)) <= max_width:
        return escape_control_characters(name)
    length = max_width * len(name) // width
    label = truncate_middle(name, length)
    other_names = [escape_control_characters(other) for other in names if other != name]
    if not _filter_by_affixes(other_names, label[: length // 2], label[length // 2 + 1 :]):
        return label
    if label := _keep_distinct_middle(escape_control_characters(name), other_names, length):
        return label
    ordinal = f" #{names.index(name) + 1}"
    return truncate_middle(name, max(length - len(ordinal), 3)) + ordinal


def _keep_distinct_middle(name: str, other_names: Sequence[str], length: int) -> str:
    """Return both ends of `name` and a middle part that no other name has, or "" if none exists."""
    affix_length = length // 4
    prefix, suffix = name[:affix_length], name[-affix_length:]
    middle_length = length - 2 * affix_length - 2
    similar_names = _filter_by_affixes(other_names, prefix, suffix)
    mismatch_indices = {
        len(os.path.commonprefix([name, other]))  # noqa: RUF071
        for other in similar_names
    }
    for index in sorted(mismatch_indices):
        start = max(index - middle_length // 2, affix_length)
        middle = name[start : start + middle_length]
        if not any(middle in other for other in similar_names):
            return f"{prefix}…{middle}…{suffix}"
    return ""


def _filter_by_affixes(names: Sequence[str], prefix: str, suffix: str) -> list[str]:
    return [name for name in names if name.startswith(prefix) and name.endswith(suffix)]
