"""The few colours that a person would name in a picture.

They are k-medoids in CIELAB among some hundred of the picture's own colours, so none is a muddy
mean. Rare and vivid colours weigh more than their area. `python -m benchmarks swatches` measures
what the constants give.
"""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from huetree.core.color import to_perceptual
from huetree.palettes.clustering.clusters import Clusters
from huetree.palettes.clustering.entries import dark_to_light
from huetree.palettes.histogram import Histogram
from huetree.palettes.palette import Palette, PaletteLike
from huetree.palettes.points import place_cells, squared_distances

Sort = Literal["lightness", "share", "hue"]
SORTS: tuple[Sort, ...] = get_args(Sort)

MAX_SWATCHES = 64
CANDIDATES = 192
# Colours within about this ΔE pass for one. Beyond it the loss levels off, so that a swatch
# stands for one colour well and not for two halfway.
ALIKE = 12
# A colour's weight is its share over this power of the share of all colours alike, plus a floor
# that keeps stray pixels out.
RARITY, STRAY_SHARE = 0.45, 0.002
# The most vivid colours add this much weight, where all colours together have 1.
ACCENT_WEIGHT = 0.4
# They are those near or past this quantile of chroma. Below the least, all is a shade of grey.
VIVID_QUANTILE, VIVID_STEEPNESS, VIVID_CEILING, LEAST_VIVID_CHROMA = 0.95, 10, 1.1, 15
# A swatch that lowers the loss by less than this over the count would only repeat another.
LEAST_GAIN = 0.03
# An anti-aliased edge has under this share. It lies within so many sRGB levels of the line
# between two of the commonest colours, each so many times as common.
EDGE_SHARE, EDGE_LEVELS, EDGE_ENDS, EDGE_RATIO = 0.01, 5, 16, 5
# Flat art has this share of its pixels within `EDGE_LEVELS` of its few commonest colours.
FLAT_SHARE, FLAT_COLORS = 0.7, 8
# JPEG scatters more than this share of those, by up to so many levels, and its edges by far more.
NOISE_SHARE, NOISE_LEVELS, NOISY_EDGE_LEVELS = 0.2, 20, 50
# In the order of hues, colours of less chroma come first, as greys.
GREY_CHROMA = 8


class Swatches(Palette):
    """A palette whose `shares` give the fraction of the visible pixels nearest to each colour."""

    shares: tuple[float, ...]

    def __init__(self, colors: PaletteLike, shares: Sequence[float]) -> None:
        super().__init__(colors)
        object.__setattr__(self, "shares", tuple(map(float, shares)))

    def __reduce__(self) -> tuple[type["Swatches"], tuple[object, ...]]:
        return Swatches, (self.colors, self.shares)


def choose_swatches(histogram: Histogram, count: int, sort: Sort) -> Swatches:
    """Up to `count` opaque colours, or the transparent one if no pixel is visible."""
    alphas = histogram.mean_colors()[:, 3]
    if not alphas.any():
        return Swatches(np.zeros((1, 4), np.uint8), [1])
    # What is less than half as opaque as the rest is a shadow or a fringe.
    visible = histogram[alphas >= alphas.max() / 2]
    visible.moments[:, 4] = 255 * visible.moments[:, 0]
    colors, shares = _candidates(visible)
    if len(colors) > count:
        inks = _inks_under_noise(colors, shares)
        colors, shares = inks or (colors, shares)
        is_edge = _is_edge(colors, shares, NOISY_EDGE_LEVELS if inks else EDGE_LEVELS)
        colors, shares = colors[~is_edge], shares[~is_edge]
        lab = to_perceptual(colors, "lab")
        distances = squared_distances(lab, lab) / np.float32(ALIKE**2)
        losses = np.log1p(distances) * _salience(lab, shares, distances)
        colors = colors[k_medoids(losses, min(count, len(colors)), LEAST_GAIN / count)]
    cells = to_perceptual(visible.mean_colors()[:, :3], "lab")
    nearest = squared_distances(cells, to_perceptual(colors, "lab")).argmin(axis=1)
    shares = np.bincount(nearest, visible.weights, len(colors)) / visible.weights.sum()
    order = order_by(sort, colors, shares)
    return Swatches(colors[order], shares[order].tolist())


def order_by(
    sort: Sort, colors: NDArray[np.uint8], shares: NDArray[np.float64]
) -> NDArray[np.intp]:
    """From dark to light, from the largest share down, or greys and then round from red."""
    order = dark_to_light(colors)
    if sort == "lightness":
        return order
    _, a, b = to_perceptual(colors[:, :3], "lab").T
    hues = np.where(np.hypot(a, b) < GREY_CHROMA, -1, np.arctan2(b, a) % (2 * np.pi))
    return order[np.argsort((-shares if sort == "share" else hues)[order], kind="stable")]


def k_medoids(losses: NDArray[np.floating], count: int, least_gain: float = 0) -> list[int]:
    """Choose up to `count` rows, so that the least losses of all columns have the least sum.

    Rows are added greedily while they gain `least_gain`. Then each in turn gives way to the best
    other, as in PAM (Kaufman and Rousseeuw).
    """

    def best_beside(others: list[int]) -> tuple[float, int]:
        least = losses[others].min(axis=0, initial=np.inf)
        totals = np.minimum(losses, least).sum(axis=1)
        totals[others] = np.inf
        return totals.min(), int(totals.argmin())

    chosen: list[int] = []
    total = np.inf
    while len(chosen) < count:
        lower, row = best_beside(chosen)
        if total - lower < least_gain:
            break
        total, chosen = lower, [*chosen, row]
    settled = 1
    while settled < len(chosen):
        lower, row = best_beside(chosen[1:])
        settled, row = (1, row) if lower < total else (settled + 1, chosen[0])
        total, chosen = min(lower, total), [*chosen[1:], row]
    return chosen


def _candidates(histogram: Histogram) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
    """The fullest cell of each of many small boxes, with the box's share of the pixels.

    In flat art that is the exact colour, which the mean of the box would miss.
    """
    weights = histogram.weights
    labels = Clusters.by_cuts(place_cells(histogram, "lab"), np.sqrt(weights), CANDIDATES).labels
    by_box = np.lexsort((weights, labels))
    fullest = by_box[np.cumsum(np.bincount(labels)) - 1]
    return histogram[fullest].mean_colors()[:, :3], np.bincount(labels, weights) / weights.sum()


def _inks_under_noise(
    colors: NDArray[np.uint8], shares: NDArray[np.float64]
) -> tuple[NDArray[np.uint8], NDArray[np.float64]] | None:
    """For noisy flat art, such as a logo in a JPEG, each ink with the share of all its variants."""
    points = colors.astype(np.float32)
    squares = squared_distances(points, points)
    density = (squares <= EDGE_LEVELS**2) @ shares
    left, pooled = shares.copy(), np.zeros(len(shares))
    for peak in np.argsort(-density - shares, kind="stable"):
        if left[peak]:
            is_variant = squares[peak] <= NOISE_LEVELS**2
            pooled[peak], left[is_variant] = left[is_variant].sum(), 0
    main = np.argsort(-pooled, kind="stable")[: min(FLAT_COLORS, np.count_nonzero(pooled))]
    is_noisy = shares[main].sum() < (1 - NOISE_SHARE) * pooled[main].sum()
    if not is_noisy or density[main].sum() < FLAT_SHARE:
        return None
    return colors[pooled > 0], pooled[pooled > 0]


def _is_edge(
    colors: NDArray[np.uint8], shares: NDArray[np.float64], levels: int
) -> NDArray[np.bool_]:
    """Which colours are only the blend of two much commoner ones."""
    common = np.argsort(-shares, kind="stable")[:EDGE_ENDS]
    commoner, rarer = (common[ends] for ends in np.triu_indices(len(common)))
    points = colors.astype(np.float32)
    squares = squared_distances(points, points[common])
    first, second = (squares[:, ends] for ends in np.triu_indices(len(common)))
    length = np.maximum(((points[commoner] - points[rarer]) ** 2).sum(axis=1), 1)
    # The law of cosines gives the foot on each line, and the distance from it.
    along = (first - second + length) / (2 * length)
    foot = along.clip(0, 1)
    is_between = first - length * foot * (2 * along - foot) <= levels**2
    is_minor = shares[:, None] < np.minimum(shares[rarer] / EDGE_RATIO, EDGE_SHARE)
    return np.asarray((is_between & is_minor).any(axis=1))


def _salience(
    lab: NDArray[np.float32], shares: NDArray[np.float64], distances: NDArray[np.floating]
) -> NDArray[np.float32]:
    """How much each colour draws the eye, by its area, its rarity and its vividness."""
    alike = (np.exp(-distances / 2) * shares).sum(axis=1)
    rare = shares / (alike + STRAY_SHARE) ** RARITY
    chroma = np.hypot(lab[:, 1], lab[:, 2])
    high = np.quantile(chroma, VIVID_QUANTILE, weights=shares, method="inverted_cdf")
    vividness = np.minimum(chroma / max(high, LEAST_VIVID_CHROMA), VIVID_CEILING)
    vivid = shares * vividness**VIVID_STEEPNESS
    accents = ACCENT_WEIGHT * vivid / max(vivid.sum(), 1 - VIVID_QUANTILE)
    return np.asarray(rare / rare.sum() + accents, np.float32)
