"""The kernels of `huetree.posters`."""
