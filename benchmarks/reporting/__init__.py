"""Build a report from a run directory and its leaderboard.

`builder` assembles format-independent `blocks`, and `renderers` writes them in each format.
To add a figure, see `figures.registry`.
"""
