"""The public functions that build hierarchies."""
