"""Hierarchies of least error, on images, volumes, graphs and slides."""
