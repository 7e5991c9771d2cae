"""The dithers."""
