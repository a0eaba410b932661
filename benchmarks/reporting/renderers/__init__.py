"""Render a report as HTML, Markdown, LaTeX or terminal text."""
