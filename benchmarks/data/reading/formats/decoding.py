"""Decode a text file, with the encoding that --encoding names or with a detected one."""

from pathlib import Path

from benchmarks.errors import InputError

# In order of preference. With more candidates, a short file is often detected as the wrong script.
CANDIDATE_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]


def read_text(path: Path, encoding: str | None) -> tuple[str, tuple[str, ...]]:
    """Return the file's text, and a note if its code page was assumed."""
    notes: tuple[str, ...] = ()
    if encoding is None:
        text, encoding = _detect_and_decode(path)
        if not encoding.startswith("utf"):
            notes = (
                f"{path.name} is not Unicode and is decoded as {encoding} (Windows-1252). If names "
                "are garbled, pass its code page with --encoding, such as cp1251 or gbk.",
            )
    else:
        text = _decode(path, encoding)
    if "\0" in text:
        line_number = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{path.name}, line {line_number} has a NUL byte. "
            "Save it as UTF-8, or pass its --encoding."
        )
    return text, notes


def _detect_and_decode(path: Path) -> tuple[str, str]:
    """Return the text and the name of its encoding."""
    import charset_normalizer

    content = path.read_bytes()
    matches = charset_normalizer.from_bytes(content, cp_isolation=CANDIDATE_ENCODINGS, threshold=10)
    if not matches:
        raise InputError(
            f"{path.name} is neither Unicode nor Windows-1252 text. Pass its code page with "
            "--encoding, such as cp1251 or gbk."
        )
    best_match = min(matches, key=lambda match: CANDIDATE_ENCODINGS.index(match.encoding))
    return str(best_match), best_match.encoding


def _decode(path: Path, encoding: str) -> str:
    try:
        return path.read_bytes().decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line_number = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path.name}, line {line_number}: byte 0x{error.object[error.start]:02x} is "
            f"invalid in --encoding {encoding}. Pass the code page that the file was saved in."
        ) from error
    except (LookupError, ValueError) as error:
        raise InputError(
            f"--encoding {encoding!r} is not a text encoding such as utf-8, cp1251 or gbk."
        ) from error
