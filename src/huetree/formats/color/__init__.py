"""What stored values mean: depth, colour profiles and distinct colours."""
