"""The kernels of `huetree.palettes.methods`."""
