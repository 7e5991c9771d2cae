"""Loops for `regions/objects`."""
