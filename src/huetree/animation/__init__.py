"""Animations: their frames, and the result of reducing them."""
