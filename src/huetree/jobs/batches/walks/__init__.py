"""Searching folders, and the patterns that leave parts of them out."""
