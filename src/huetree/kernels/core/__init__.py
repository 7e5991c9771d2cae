"""The kernels of `huetree.core`."""
