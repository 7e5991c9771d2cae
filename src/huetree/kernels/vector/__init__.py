"""The kernels of `huetree.vector`."""
