"""The areas of a label image as polygons that follow the pixels' edges exactly."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.kernels.vector.walking import string_rings
from huetree.vector.topology import find_topology


class Polygons(NamedTuple):
    """A multipolygon for each label, as the ragged arrays of GeoArrow and Shapely.

    Each array of offsets starts with 0 and indexes the level before it.

    Attributes:
        vertices: `(N, 2)` x and y of pixel corners. A ring ends with its first vertex.
        ring_offsets: shells have a positive area by the shoelace formula, and holes a negative.
        polygon_offsets: a polygon is a 4-connected area: its shell, then its holes.
        label_offsets: the polygons of each of `labels`.
        labels: those that occur, rising, without 0.
    """

    vertices: NDArray[np.int32]
    ring_offsets: NDArray[np.int64]
    polygon_offsets: NDArray[np.int64]
    label_offsets: NDArray[np.int64]
    labels: NDArray[np.int32]


def pixel_polygons(labels: NDArray[Any]) -> Polygons:
    """Outline `(H, W)` labels that are not negative, leaving out 0.

    The polygons are valid by the OGC's rules, and neighbours have the same vertices on a border.
    """
    topology = find_topology(labels)
    ring_labels = topology.labels[topology.ring_areas]
    order = np.lexsort((topology.ring_areas, ring_labels))[np.count_nonzero(ring_labels == 0) :]
    spans = np.column_stack([topology.ring_starts[order], topology.ring_starts[order + 1]])
    vertices = np.empty((2 * len(topology.corners) + len(order), 2), np.int32)
    ring_offsets = np.zeros(len(order) + 1, np.int64)
    string_rings(
        topology.corners, topology.arc_starts, topology.turns, spans, vertices, ring_offsets[1:]
    )
    polygon_offsets = _runs(topology.ring_areas[order])
    polygon_labels = ring_labels[order[polygon_offsets[:-1]]]
    label_offsets = _runs(polygon_labels)
    return Polygons(
        vertices[: ring_offsets[-1]],
        ring_offsets,
        polygon_offsets,
        label_offsets,
        polygon_labels[label_offsets[:-1]],
    )


def _runs(values: NDArray[np.int32]) -> NDArray[np.int64]:
    """Where each run of equal values starts, and then where the last ends."""
    return np.append(np.flatnonzero(np.diff(values, prepend=-1)), len(values)).astype(np.int64)
