"""Frequencies, seasons, time zones and holidays."""
