"""Regions beside those that people drew."""
