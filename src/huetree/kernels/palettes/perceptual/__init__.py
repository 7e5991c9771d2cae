"""The kernels of `huetree.palettes.perceptual`."""
