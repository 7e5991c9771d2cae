"""The kernels of `huetree.palettes`."""
