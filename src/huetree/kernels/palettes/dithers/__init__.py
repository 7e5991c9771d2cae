"""The kernels of `huetree.palettes.dithers`."""
