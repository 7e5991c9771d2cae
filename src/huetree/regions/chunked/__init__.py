"""Hierarchies of images that do not fit in memory, built block by block on Dask."""
