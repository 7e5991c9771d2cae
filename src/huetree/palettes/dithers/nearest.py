"""No dithering."""

from dataclasses import dataclass

from huetree.palettes.dithers.base import Dither
from huetree.palettes.remap_buffers import RemapBuffers
from huetree.palettes.remapping import remap_to_nearest


@dataclass(frozen=True)
class Nearest(Dither):
    """Each pixel takes exactly the nearest entry, which for an opaque pixel is an opaque one.

    Attributes:
        neutral_greys: a grey pixel takes no vivid entry, if the palette has a white and a black.
    """

    neutral_greys: bool = False

    is_pointwise = True

    @property
    def distance(self) -> float:
        return 0.0

    def remap(self, buffers: RemapBuffers) -> None:
        remap_to_nearest(buffers)
        if self.neutral_greys:
            from huetree.palettes.dithers.greys import Greys

            Greys.of(buffers.colors).replace_vivid(buffers)
