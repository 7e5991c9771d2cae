"""Palettes that look best, rather than those of least squared error."""
