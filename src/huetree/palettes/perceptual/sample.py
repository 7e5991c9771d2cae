"""Patches of one or more pictures, on which a palette can be optimised in their stead."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.kernels.palettes.perceptual.contrast import BLOCK
from huetree.palettes.histogram import Histogram, block_numbers, combine, even_grid, packed
from huetree.palettes.perceptual import tuning
from huetree.palettes.perceptual.masking import Masking

# Small patches see more of a picture's colours, and large ones more of what the blur does.
SIDE = 2 * BLOCK
# More flat colours than this have no say in any palette.
MOST_FLATS = 1 << 14


class Sample(NamedTuple):
    """Squares of `SIDE` pixels, with their masks.

    Attributes:
        colors, fine: `(N, SIDE, SIDE)` packed colours, and their masks.
        coarse: `(N, 2, 2, 3)` masks of their blocks.
        areas: `(N,)`, how many patches each stands for.
        weights: `(N,)`, the mean of the caller's weights in each.
        flats: the colours of flat areas in the whole of the pictures.
        side: the shorter side of the picture, or the longest of those.
    """

    colors: NDArray[np.uint32]
    fine: NDArray[np.uint8]
    coarse: NDArray[np.float32]
    areas: NDArray[np.float64]
    weights: NDArray[np.float64]
    flats: Histogram
    side: int

    @classmethod
    def of(
        cls,
        pixels: NDArray[np.uint8],
        masking: Masking,
        weights: NDArray[np.uint16] | None,
        size: int,
    ) -> "Sample":
        """About `size` pixels of a picture, with rare colours and heavy weights favoured."""
        height, width, channels = pixels.shape
        tops, lefts = np.arange(0, height, SIDE), np.arange(0, width, SIDE)
        # Two opposite corners stand for a patch. They see what runs along the picture's edge.
        corners = [
            np.ix_(tops, lefts),
            np.ix_((tops + SIDE - 1).clip(0, height - 1), (lefts + SIDE - 1).clip(0, width - 1)),
        ]
        starts = [(ys * width + xs).reshape(-1) for ys, xs in corners]
        flat = pixels.reshape(-1, channels)
        stress = np.ones(len(starts[0]))
        if weights is not None:
            stress = np.mean([weights.reshape(-1)[each] for each in starts], axis=0)
        priorities = (
            _rarities(np.stack([packed(flat.take(each, axis=0)) for each in starts])) * stress
        )
        chosen, areas = _draw(priorities, size // SIDE**2)
        rows, columns = np.divmod(chosen, len(lefts))
        ys = (SIDE * rows[:, None] + np.arange(SIDE)).clip(0, height - 1)
        xs = (SIDE * columns[:, None] + np.arange(SIDE)).clip(0, width - 1)
        places = ys[:, :, None] * width + xs[:, None]
        coarse = masking.coarse[ys[:, ::BLOCK, None] // BLOCK, :, xs[:, None, ::BLOCK] // BLOCK]
        colors, fine = packed(flat.take(places, axis=0)), masking.fine.take(places)
        return cls(colors, fine, coarse, areas, stress[chosen], masking.flats, min(height, width))

    @classmethod
    def merged(cls, samples: Sequence["Sample"], size: int) -> "Sample":
        """About `size` pixels of several samples."""
        colors, fine, coarse, areas, weights = (
            np.concatenate([getattr(each, name) for each in samples])
            for name in ("colors", "fine", "coarse", "areas", "weights")
        )
        rarities = _rarities(np.stack([colors[:, 0, 0], colors[:, -1, -1]]), areas)
        chosen, shares = _draw(rarities * areas * weights, size // SIDE**2)
        flats = combine([each.flats for each in samples], even_grid())
        flats = flats[np.argsort(-flats.weights, kind="stable")[:MOST_FLATS]]
        kept = colors[chosen], fine[chosen], coarse[chosen]
        side = max(each.side for each in samples)
        return cls(*kept, areas[chosen] * shares, weights[chosen], flats, side)

    def visibility(self, colors: NDArray[np.uint8]) -> NDArray[np.float64]:
        """The mean mask, up to 1, of the pixels that are near each of `(N, 4)` colours."""
        wanted, blocks = (
            block_numbers(packed(colors)),
            block_numbers(self.colors[:, ::2, ::2]).reshape(-1),
        )
        size = int(wanted.max()) + 1
        # One pixel of middling mask is added to each block, for those that the sample missed.
        totals = np.bincount(blocks, self.fine[:, ::2, ::2].reshape(-1), size) + 128
        return np.asarray((totals / (np.bincount(blocks, minlength=size) + 1))[wanted] / 255)


def _rarities(
    corners: NDArray[np.uint32], areas: NDArray[np.float64] | None = None
) -> NDArray[np.float64]:
    """For `(2, N)` packed colours of N patches, how much each patch is worth sampling."""
    blocks = block_numbers(corners)
    totals = np.bincount(blocks.reshape(-1), None if areas is None else np.tile(areas, 2))
    rarities = np.round(np.maximum(totals, 1) ** -tuning.RARITY, 7)[blocks]
    return np.asarray(np.maximum(rarities[0], rarities[1]))


def _draw(
    priorities: NDArray[np.float64], count: int
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Up to `count` items, spaced evenly by their priorities, and how many each stands for."""
    if len(priorities) <= count:
        return np.arange(len(priorities)), np.ones(len(priorities))
    # An item cannot be taken twice, so what it would get beyond that goes to the others.
    chances = priorities
    for _ in range(3):
        chances = np.minimum(chances * (count / chances.sum()), 1)
    chosen = np.flatnonzero(np.diff(np.floor(np.cumsum(chances) + 0.5), prepend=0))
    return chosen, 1 / chances[chosen]
