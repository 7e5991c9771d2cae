"""How flat areas are shown on a given palette: by one entry, or by a quiet pattern of two."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.color import LUMINANCE, linear_table, linear_to_srgb
from huetree.kernels.palettes.dithers.mixing import NODE_SPACING
from huetree.palettes.dithers.greys import Greys
from huetree.palettes.histogram import Histogram
from huetree.palettes.points import place, squared_distances

# Distances in Oklab, with a lightness of 255. An entry within the first is near enough by itself.
# A pair is, if its error with this share of its variance stays within the second.
NEAR, NEAR_AS_PAIR, VARIANCE_SHARE = 20.0, 13.0, 0.03
# A colour out of reach takes an entry if gamut mapping brings it so near, as white to paper.
NEAR_ONCE_MAPPED = 5.0
# Pairs are made of so many nearest entries, in steps of one part in so many.
NEIGHBOURS, PARTS = 6, 8
# Only the largest flat colours are looked at. Others are dithered like the rest of the picture.
MOST_COLORS = 2048


class FlatMixes(NamedTuple):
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
        is_grey = np.ptp(colors[:, :3], axis=1) == 0
        shown = _as_shown(colors, reachable, entries, is_grey & greys.is_ink_on_paper)
        points = place(shown, "oklab")[:, :3]
        distances = squared_distances(points, entries)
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
        # Oklab tells which pair looks quiet, but its entries mix as light does.
        pairs, light = pairs[rows, best][found], linear_table(256)
        first, second = light[palette[pairs.T, :3]]
        along = (second - first) * LUMINANCE
        shares = ((light[shown[found]] - first) * along).sum(axis=1)
        shares /= ((second - first) * along).sum(axis=1) + 1e-12
        return cls(colors[found], pairs, np.rint(PARTS * shares.clip(0, 1)).astype(np.intp))


def _as_shown(
    colors: NDArray[np.uint8],
    reachable: NDArray[np.float32],
    entries: NDArray[np.float32],
    is_scaled: NDArray[np.bool_],
) -> NDArray[np.uint8]:
    """The RGB colours, of which those that are scaled, or are drawn to a far entry, are mapped."""
    nodes = np.rint(colors[:, :3] / NODE_SPACING).astype(np.intp)
    mapped = np.rint(255 * linear_to_srgb(reachable[*nodes.T][:, :3].clip(0, 1))).astype(np.uint8)
    before, after = (
        squared_distances(place(each, "oklab"), entries).min(axis=1) for each in (colors, mapped)
    )
    is_mapped = ((after <= NEAR_ONCE_MAPPED**2) & (before > NEAR**2)) | (is_scaled & (before > 0))
    return np.where(is_mapped[:, None], mapped, colors[:, :3])
