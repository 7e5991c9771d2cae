"""No dithering."""

from dataclasses import dataclass

from huetree.palettes.dithers.base import Dither
from huetree.palettes.remap_buffers import RemapBuffers
from huetree.palettes.remapping import remap_to_nearest


@dataclass(frozen=True)
class Nearest(Dither):
    """Each pixel takes exactly the nearest entry, which for an opaque pixel is an opaque one."""

    is_pointwise = True

    def remap(self, buffers: RemapBuffers) -> None:
        remap_to_nearest(buffers)
