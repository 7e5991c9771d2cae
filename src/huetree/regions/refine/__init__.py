"""Lowering the error of a cut at a fixed count."""
