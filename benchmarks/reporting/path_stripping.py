"""Remove directories from paths, so that a published report does not reveal them."""

import re

# The directory part of an absolute POSIX or Windows path. A quoted path may contain spaces.
_DIRECTORY_PATTERN = re.compile(
    r"""(?<=['"])(?:[A-Za-z]:\\+|~?/)[^'"<>\n]*[/\\]"""
    r"""|(?<![\w:/.<%)\]-])(?:[A-Za-z]:\\+|~?/)(?:[^\s/\\'"<>]+[/\\]+)+"""
)


def strip_directories(text: str) -> str:
    """Return `text` with every absolute path reduced to its file name."""
    return _DIRECTORY_PATTERN.sub("", text)
