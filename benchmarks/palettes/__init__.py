"""Palettes: looks, error, time and memory."""
