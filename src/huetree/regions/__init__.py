"""Regions: building, cutting and refining hierarchies over checked arrays."""
