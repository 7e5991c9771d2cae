"""The palette that looks best: clusters of visible error, then optimised with a sample's pixels."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import is_among
from huetree.palettes.clustering.clusters import Clusters
from huetree.palettes.clustering.entries import entries_of, with_room_for_opaque
from huetree.palettes.clustering.local_search import clusters_round_locked
from huetree.palettes.dithers import Perceptual
from huetree.palettes.histogram import packed
from huetree.palettes.methods.base import ColorStatistics, FitOptions
from huetree.palettes.perceptual import seeding
from huetree.palettes.perceptual.distinct_colors import with_distinct_colors
from huetree.palettes.perceptual.sample import Sample
from huetree.palettes.perceptual.solving import optimize_palette
from huetree.palettes.points import place_cells


def fit_perceptually(
    summary: ColorStatistics, options: FitOptions, rounds: int
) -> NDArray[np.uint8]:
    """The `(K, 4)` colours that the locked ones leave room for."""
    assert summary.sample is not None
    dither, locked = options.dither, len(options.locked)
    # Clusters that are only a start gain nothing from the longest search.
    effort = "normal" if dither.distance and options.effort == "best" else options.effort
    colors, is_free = _seed(summary, summary.sample, replace(options, effort=effort))
    if not (dither.distance and rounds and is_free.any()):
        return colors
    price = dither.price if isinstance(dither, Perceptual) else 0
    whole, is_free = np.concatenate([options.locked, colors]), np.pad(is_free, (locked, 0))
    # Only the outermost entries need to go further out, and among many those are few.
    distance = min(dither.distance, max(2 * dither.distance / options.colors, 1))
    settings = round(rounds * max(distance, 1)), price, distance, options.threads
    return optimize_palette(whole, is_free, summary.sample, *settings)[locked:]


def _seed(
    summary: ColorStatistics, sample: Sample, options: FitOptions
) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """The colours to start from, and which may move: not those of flat or small distinct areas."""
    histogram = summary.histogram
    cells = seeding.with_flat_colors(histogram, sample, summary.area)
    points, stress = (
        place_cells(cells, options.space),
        seeding.axis_stress(options.space, options.colors),
    )
    weights = seeding.visible_weights(cells, points, sample, options.colors)
    clusters = with_room_for_opaque(clusters_round_locked(points, weights, options, stress), cells)

    areas = np.zeros(len(cells))
    areas[: len(histogram)] = histogram.weights * (summary.area / histogram.weights.sum())
    areas *= cells.samples[:, 3] == 255
    clusters, distinct = with_distinct_colors(clusters, areas, slice(len(histogram), len(cells)))

    # Undo the stress, and the moves that set opaque colours apart.
    points = clusters.points / stress
    np.maximum(points[:, 3], 0, out=points[:, 3])
    clusters = Clusters(points, clusters.weights, clusters.labels)
    colors = seeding.on_dominant_colors(
        entries_of(clusters.centres, clusters, cells, options.space), clusters, cells
    )
    is_free = ~is_among(packed(colors), packed(sample.flats.samples))
    is_free[distinct] = False
    locked = clusters.labels[len(cells) :]
    return np.delete(colors, locked, axis=0), np.delete(is_free, locked)
