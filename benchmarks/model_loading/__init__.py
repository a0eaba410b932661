"""Resolve the names of built-in models, plug-ins and extras to model specs."""
