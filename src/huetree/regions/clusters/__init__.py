"""Clusters, which need not be connected."""
