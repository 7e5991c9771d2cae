"""Clusters of colours with the least squared error, and the entries that they give."""
