"""The dithers. Pass one as `dither=`, to set more than a strength or a name can.

To add a dither, write a subclass of `Dither` in a file of its own, and name it here.
"""

from typing import TYPE_CHECKING

from huetree.core.lazy_names import lazy_names

if TYPE_CHECKING:
    from huetree.palettes.dithers.base import Dither as Dither
    from huetree.palettes.dithers.diffusion import Atkinson as Atkinson
    from huetree.palettes.dithers.diffusion import FloydSteinberg as FloydSteinberg
    from huetree.palettes.dithers.nearest import Nearest as Nearest
    from huetree.palettes.dithers.optimized import Perceptual as Perceptual
    from huetree.palettes.dithers.ordered import BlueNoise as BlueNoise
    from huetree.palettes.dithers.ordered import Ordered as Ordered
else:
    _HOMES = {
        "Atkinson": "diffusion",
        "BlueNoise": "ordered",
        "Dither": "base",
        "FloydSteinberg": "diffusion",
        "Nearest": "nearest",
        "Ordered": "ordered",
        "Perceptual": "optimized",
    }
    __getattr__, __dir__, __all__ = lazy_names(__name__, _HOMES)
