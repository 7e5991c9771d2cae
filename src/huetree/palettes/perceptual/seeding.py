"""The palette that the optimiser starts from, and that serves as it is without dithering.

It is the one of least squared error, with each colour weighted by how much its error shows.
"""

import numpy as np
from numpy.typing import NDArray

from huetree.core.color import Space
from huetree.palettes.clustering.clusters import Clusters
from huetree.palettes.histogram import Histogram
from huetree.palettes.perceptual import tuning
from huetree.palettes.perceptual.sample import Sample
from huetree.palettes.points import Points

# Oklab spreads out the colours below about this lightness, which stray light makes look alike.
NEARLY_BLACK = 45


def axis_stress(space: Space, colors: int) -> Points:
    """What to scale the axes by while clusters are found."""
    chroma = (
        tuning.by_size(colors, tuning.FEW_COLORS_CHROMA, tuning.MANY_COLORS_CHROMA)
        if space == "oklab"
        else 1
    )
    return np.array([1, chroma, chroma, tuning.ALPHA_STRESS], np.float32)


def with_flat_colors(histogram: Histogram, sample: Sample, area: int) -> Histogram:
    """The histogram, and after it a heavy cell for the exact colour of each visible flat area."""
    flats = sample.flats[sample.flats.samples[:, 3] > 0]
    unit = tuning.FLAT_WEIGHT * histogram.weights.sum() / area
    counts = np.ceil(flats.weights * unit).astype(np.intp)
    heavy = Histogram.of_colors(flats.samples, counts)
    samples = np.concatenate([histogram.samples, heavy.samples])
    return Histogram(samples, np.concatenate([histogram.moments, heavy.moments]))


def visible_weights(
    cells: Histogram, points: Points, sample: Sample, colors: int
) -> NDArray[np.float64]:
    """How much the error of each cell counts. No weight is below 1."""
    evenness = tuning.by_size(colors, tuning.FEW_COLORS_EVENNESS, tuning.MANY_COLORS_EVENNESS)
    darkness = np.where(points[:, 3] > 0, 1, (points[:, 0] / NEARLY_BLACK).clip(0.2, 1))
    weights = (cells.weights * sample.visibility(cells.samples)) ** evenness * darkness**2
    # The last bits of a power depend on the processor.
    weights = weights.astype(np.float32).astype(np.float64)
    return np.asarray(weights / weights.min())


def on_dominant_colors(
    colors: NDArray[np.uint8], clusters: Clusters, cells: Histogram
) -> NDArray[np.uint8]:
    """Where one cell makes up half of a cluster, use just its colour: white paper stays white."""
    labels, weights = clusters.labels[: len(cells)], cells.weights
    totals = np.bincount(labels, weights, clusters.count)
    dominant = np.flatnonzero(2 * weights > totals[labels])
    found = cells[dominant].mean_colors()
    # An opaque entry stays opaque, for the pixels that must have one.
    allowed = (found[:, 3] == 255) | (colors[labels[dominant], 3] < 255)
    colors = colors.copy()
    colors[labels[dominant[allowed]]] = found[allowed]
    return colors
