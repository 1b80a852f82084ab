"""Styles, scripts, templates, lessons and example data."""
