"""The kernels of `huetree.regions`."""
