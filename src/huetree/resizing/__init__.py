"""Bringing a picture to another size: where it goes, its pixels there, and its tags."""
