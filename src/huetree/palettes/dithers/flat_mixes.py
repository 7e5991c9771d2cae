"""How flat areas are shown on a given palette: by one entry, or by a quiet pattern of two."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.color import linear_to_srgb
from huetree.kernels.palettes.dithers.mixing import NODE_SPACING
from huetree.palettes.dithers.greys import Greys
from huetree.palettes.histogram import Histogram
from huetree.palettes.points import place

# Distances in Oklab, with a lightness of 255. An entry within the first is near enough by itself.
# A pair is, if its error with this share of its variance stays within the second.
NEAR, NEAR_AS_PAIR, VARIANCE_SHARE = 20.0, 13.0, 0.03
# A colour out of reach takes an entry if gamut mapping brings it so near, as white to paper.
NEAR_ONCE_MAPPED = 5.0
# Pairs are made of so many nearest entries, in steps of one part in so many.
NEIGHBOURS, PARTS = 6, 8
# Only the largest flat colours are looked at. Others are dithered like the rest of the picture.
MOST_COLORS = 2048


@dataclass(frozen=True, eq=False)
class FlatMixes:
    """`(N, 4)` flat colours, a pair of entries for each, and the second one's parts in `PARTS`."""

    colors: NDArray[np.uint8]
    pairs: NDArray[np.intp]
    parts: NDArray[np.intp]

    @classmethod
    def of(
        cls,
        flats: Histogram,
        palette: NDArray[np.uint8],
        greys: Greys,
        reachable: NDArray[np.float32],
    ) -> "FlatMixes":
        flats = flats[flats.samples[:, 3] == 255]
        colors = flats.samples[np.argsort(-flats.weights, kind="stable")[:MOST_COLORS]]
        entries = place(palette, "oklab")[:, :3]
        points = _drawn_to_inks(colors, reachable, entries)
        distances = _squared_distances(points, entries)
        is_grey = np.ptp(colors[:, :3], axis=1) == 0
        barred = (palette[:, 3] < 255) | (is_grey[:, None] & (greys.is_vivid > 0))
        distances = np.where(barred, np.inf, distances)
        # An entry that is barred stands for the nearest, which makes any pair with it a single.
        nearest = np.argsort(distances, axis=1, kind="stable")[:, :NEIGHBOURS]
        nearest = np.where(np.take_along_axis(barred, nearest, 1), nearest[:, :1], nearest)
        pairs = nearest[:, [(0, 0), *combinations(range(nearest.shape[1]), 2)]]
        first, along = entries[pairs[..., 0]], entries[pairs[..., 1]] - entries[pairs[..., 0]]
        offsets, lengths = points[:, None] - first, (along**2).sum(axis=2)
        parts = np.rint(PARTS * ((offsets * along).sum(axis=2) / (lengths + 1e-6)).clip(0, 1))
        shares = parts / PARTS
        costs = ((offsets - shares[..., None] * along) ** 2).sum(axis=2)
        costs += VARIANCE_SHARE * shares * (1 - shares) * lengths
        is_near, rows = costs[:, 0] <= NEAR**2, np.arange(len(colors))
        best = np.where(is_near, 0, costs.argmin(axis=1))
        found = is_near | (costs[rows, best] <= NEAR_AS_PAIR**2)
        return cls(
            colors[found], pairs[rows, best][found], parts[rows, best][found].astype(np.intp)
        )


def _drawn_to_inks(
    colors: NDArray[np.uint8], reachable: NDArray[np.float32], entries: NDArray[np.float32]
) -> NDArray[np.float32]:
    """The colours in Oklab. One that is far from all entries but is mapped to one goes there."""
    nodes = np.rint(colors[:, :3] / NODE_SPACING).astype(np.intp)
    light = reachable[*nodes.T][:, :3].clip(0, 1)
    mapped = place(np.rint(255 * linear_to_srgb(light)).astype(np.uint8), "oklab")[:, :3]
    points = place(colors, "oklab")[:, :3]
    is_far = _squared_distances(points, entries).min(axis=1) > NEAR**2
    is_ink = _squared_distances(mapped, entries).min(axis=1) <= NEAR_ONCE_MAPPED**2
    return np.where((is_far & is_ink)[:, None], mapped, points)


def _squared_distances(points: NDArray[np.float32], entries: NDArray[np.float32]) -> NDArray[Any]:
    return np.asarray(sum((points[:, [axis]] - entries[:, axis]) ** 2 for axis in range(3)))
