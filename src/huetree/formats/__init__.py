"""Bytes to arrays and back. Nothing here knows an algorithm."""
