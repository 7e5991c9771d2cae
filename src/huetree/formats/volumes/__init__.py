"""Volumes: TIFF stacks, NIfTI, Zarr and arrays."""
