"""Palettes: fitting them to checked arrays, and painting with them."""
