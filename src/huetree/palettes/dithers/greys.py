"""The white, the black and the greys of a given palette."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spans, spread
from huetree.kernels.palettes.dithers.mixing import replace_for_greys
from huetree.palettes.histogram import packed
from huetree.palettes.points import place
from huetree.palettes.remap_buffers import RemapBuffers
from huetree.palettes.remapping import PIXELS_PER_TASK

# Chroma, in Oklab with a lightness of 255. Up to it an entry can stand for a grey, as paper and
# ink have tints of their own.
VIVID = 22
# For a grey, an entry's chroma counts this many times as much as a wrong lightness.
CHROMA_STRESS = 4


class Greys(NamedTuple):
    """How a palette shows greys.

    Attributes:
        ends: its own black and white, as entries; or none if it has no such pair.
        by_level: the entry for each sRGB grey; or none.
        is_vivid: for each entry, whether it would stain a grey.
    """

    ends: NDArray[np.intp]
    by_level: NDArray[np.int32]
    is_vivid: NDArray[np.uint8]

    @classmethod
    def of(cls, colors: NDArray[np.uint8]) -> "Greys":
        points = place(colors, "oklab")
        lightness, chroma = points[:, 0], np.hypot(points[:, 1], points[:, 2])
        tinted = np.flatnonzero((colors[:, 3] == 255) & (chroma <= VIVID))
        if (
            not len(tinted)
            or np.ptp(lightness[tinted]) < np.ptp(lightness[colors[:, 3] == 255]) / 2
        ):
            return cls(np.empty(0, np.intp), np.empty(0, np.int32), np.zeros(len(colors), np.uint8))
        ends = tinted[[(lightness[tinted] * sign + chroma[tinted]).argmin() for sign in (1, -1)]]
        # What is neutral is what lies between those two.
        tints = [np.interp(lightness, lightness[ends], points[ends, axis]) for axis in (1, 2)]
        stains = np.hypot(points[:, 1] - tints[0], points[:, 2] - tints[1])
        is_vivid = (stains > VIVID) & (chroma > VIVID)
        levels = place(np.arange(256, dtype=np.uint8)[:, None], "oklab")[:, :1]
        costs = (levels - lightness) ** 2 + (CHROMA_STRESS * stains) ** 2
        costs[:, is_vivid | (colors[:, 3] < 255)] = np.inf
        costs[[0, -1], ends] = -1
        greys = cls(ends, costs.argmin(axis=1).astype(np.int32), is_vivid.view(np.uint8))
        if greys.is_ink_on_paper:  # Then even a dull ink stains, as a panel's green does.
            greys.is_vivid[np.minimum(stains, chroma) > VIVID / 2] = 1
        return greys

    @property
    def is_ink_on_paper(self) -> bool:
        """Whether it has a black and a white, and no grey between them."""
        return len(self.ends) > 0 and bool(np.isin(self.by_level, self.ends).all())

    def replace_vivid(self, buffers: RemapBuffers) -> None:
        """Give a neutral entry to each grey pixel that has a vivid one."""
        height, width = buffers.indices.shape

        def replace_rows(rows: slice) -> None:
            colors, indices = packed(buffers.pixels[rows]), buffers.indices[rows]
            replace_for_greys(colors.reshape(-1), self.is_vivid, self.by_level, indices.reshape(-1))

        if self.is_vivid.any():
            spread(replace_rows, spans(height, PIXELS_PER_TASK // width), buffers.threads)
            buffers.used[self.by_level] = 1
