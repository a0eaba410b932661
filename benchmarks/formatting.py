"""Text functions for messages and names: counts, lists, escaping and normalization."""

import re
import unicodedata
from collections.abc import Iterable

# Not `str.isprintable`, which also rejects spaces and joiners that many scripts need.
CONTROL_CHARACTER = re.compile(
    r"[\x00-\x1f\x7f-\x9f"  # C0 and C1 controls
    r"\u2028\u2029"  # line and paragraph separators
    r"\u202a-\u202e\u2066-\u2069"  # bidirectional controls, which reorder the text after them
    r"\ud800-\udfff\ufffe\uffff]"  # invalid in UTF-8 or XML
)
# Text that a spreadsheet would evaluate. Leading apostrophes match too, so escaping is reversible.
FORMULA_START = r"(?='*[\s]*[=+\-@]|'*[\t\r])"


def escape_control_characters(text: str) -> str:
    return CONTROL_CHARACTER.sub(lambda match: repr(match[0])[1:-1], text)


def escape_formula(text: str) -> str:
    """Return `text` as it is written in this package's CSV files."""
    return re.sub(f"^{FORMULA_START}", "'", text)


def format_count(count: int, noun: str) -> str:
    """Return `1 step` or `1,200 steps`. A noun that ends in `s`, such as `series`, is unchanged."""
    suffix = "" if count == 1 or noun.endswith("s") else "s"
    return f"{count:,} {noun}{suffix}"


def format_list(items: Iterable[object], max_count: int = 12, conjunction: str = "and") -> str:
    """Return `a, b and c`, with a count instead of the items beyond `max_count`."""
    labels = [str(item) for item in items]
    if len(labels) > max_count + 1:
        labels[max_count:] = [f"{len(labels) - max_count:,} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(labels[:-1]), *labels[-1:]]))


def normalize_name(name: str) -> str:
    """Return a key that ignores case, repeated whitespace and the Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def get_natural_sort_key(name: str) -> tuple[str, str]:
    """Return a key that sorts H2 before H10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name
