"""The default dither."""

from dataclasses import dataclass

from huetree.palettes.dithers.base import Dither
from huetree.palettes.dithers.floyd_steinberg import diffuse_bands
from huetree.palettes.remap_buffers import RemapBuffers


@dataclass(frozen=True)
class Perceptual(Dither):
    """Dithering where banding would show."""

    def remap(self, buffers: RemapBuffers) -> None:
        from huetree.palettes.dithers.mixer import Diffusion, Ditherer
        from huetree.palettes.perceptual.heuristics import by_size

        colors = len(buffers.colors)
        rates = Diffusion(by_size(colors, 0.8, 0.75), by_size(colors, 0.8, 0.57), 0.004, 0.5)
        diffuse_bands(Ditherer(buffers, False), rates)
