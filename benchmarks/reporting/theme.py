"""The colors of the HTML page and the figures, in the light and the dark theme.

Figures are drawn in the light colors. In the page, each becomes a CSS variable.
"""

from typing import NamedTuple


class ThemeColor(NamedTuple):
    light: str  # unique, since it identifies the variable in an SVG
    dark: str


# By the name of the CSS variable. The light hues are based on the Okabe-Ito palette.
THEME_COLORS = {
    "background": ThemeColor("#ffffff", "#12171e"),
    "text": ThemeColor("#1c2430", "#e4e9f0"),
    "secondary": ThemeColor("#5b6675", "#a3aebd"),
    "axis": ThemeColor("#c9cfd8", "#4a5565"),
    "grid": ThemeColor("#eaedf1", "#262e39"),
    "blue": ThemeColor("#0072b2", "#56b4e9"),
    "brown": ThemeColor("#7a4a1e", "#d9b99b"),
    "orange": ThemeColor("#d55e00", "#ff9447"),
    "green": ThemeColor("#009e73", "#3ccfa0"),
    "purple": ThemeColor("#b8578f", "#e596c4"),
    "yellow": ThemeColor("#b07d00", "#e8c547"),
    "grey": ThemeColor("#6b7480", "#98a2b0"),
    # Only the page uses the rest.
    "accent": ThemeColor("#0067a3", "#74c0f0"),
    "border": ThemeColor("#e1e5eb", "#2e3744"),
    "highlight": ThemeColor("#eef6fb", "#182633"),
    "best-row": ThemeColor("#dcedf8", "#1c3a52"),
    "tied-row": ThemeColor("#f3f8fc", "#172430"),
    "surface": ThemeColor("#f0f2f5", "#212934"),
}
