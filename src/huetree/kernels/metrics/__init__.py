"""The kernels of `huetree.metrics`."""
