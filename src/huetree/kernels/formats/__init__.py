"""The kernels of `huetree.formats`."""
