"""Posters: flat colours without specks, and their outlines."""
