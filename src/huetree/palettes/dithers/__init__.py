"""The dithers. Pass one as `dither=`, to set more than a strength or a name can.

To add a dither, write a subclass of `Dither` in a file of its own, and give it a line here.
"""

from huetree.palettes.dithers.base import Dither
from huetree.palettes.dithers.diffusion import Atkinson, FloydSteinberg
from huetree.palettes.dithers.nearest import Nearest
from huetree.palettes.dithers.optimized import Perceptual
from huetree.palettes.dithers.ordered import BlueNoise, Ordered

__all__ = ["Atkinson", "BlueNoise", "Dither", "FloydSteinberg", "Nearest", "Ordered", "Perceptual"]
