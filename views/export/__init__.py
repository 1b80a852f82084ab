"""Figures and views as files. None of it needs a browser."""
