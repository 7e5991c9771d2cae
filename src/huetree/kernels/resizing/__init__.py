"""The kernels of `huetree.resizing`."""
