"""The borders of a label image, as arcs that neighbours share and rings made of them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.kernels.core import components
from huetree.kernels.vector import walking


class Topology(NamedTuple):
    """An area is a connected set of equal labels. An arc parts two areas, between two junctions.

    Attributes:
        labels: the label of each area. Areas are in the order of their first pixels.
        corners: `(N, 2)` x and y of every pixel corner along each arc, with both its ends.
        arc_starts: where each arc starts in `corners`, and then where the last ends.
        sides: `(A, 2)` the areas on each arc's right and left. -1 is outside the picture.
        turns: the arcs of each ring in turn, as `~arc` if run backwards.
        ring_starts: where each ring starts in `turns`, and then where the last ends.
        ring_areas: the area on each ring's right. An area's shell comes before its holes.
    """

    labels: NDArray[np.int32]
    corners: NDArray[np.int32]
    arc_starts: NDArray[np.int32]
    sides: NDArray[np.int32]
    turns: NDArray[np.int32]
    ring_starts: NDArray[np.int32]
    ring_areas: NDArray[np.int32]


def find_topology(labels: NDArray[Any], *, diagonal: bool = False) -> Topology:
    """The borders of `(H, W)` labels that are not negative.

    Areas are 4-connected, and no ring touches itself. With `diagonal`, equal pixels that touch at
    a corner are of one area too, unless a thinner line crosses there.
    """
    framed = np.full([side + 2 for side in labels.shape], -1, np.int32)
    framed[1:-1, 1:-1] = labels
    width = framed.shape[1]
    areas, links = np.empty_like(framed), np.zeros(framed.shape, np.uint8)
    count = components.number_areas(framed, False, areas)
    walking.link_diagonals(framed if diagonal else areas, links)
    roots = np.arange(count, dtype=np.int32)
    walking.join_linked(links.reshape(-1), width, areas.reshape(-1), roots)
    # The frame is the first area, and becomes -1.
    numbers = np.cumsum(roots == np.arange(count), dtype=np.int32) - 2
    area_labels = np.empty(numbers[-1] + 1, np.int32)
    cracks = walking.renumber(
        framed.reshape(-1), width, numbers[roots], areas.reshape(-1), area_labels
    )
    del framed

    # A crack lies on one arc and two rings, and a ring has at least four.
    corners, arcs = np.empty((2 * cracks, 2), np.int32), np.empty((cracks, 3), np.int32)
    turns, rings = np.empty(2 * cracks, np.int32), np.empty((cracks // 2, 2), np.int32)
    seen, known = np.zeros(areas.size, np.uint8), np.zeros(2 * areas.size, np.int32)
    walk = walking.Walk(areas.reshape(-1), links.reshape(-1), width)
    arc_count, ring_count = walk.run(seen, known, corners, arcs, turns, rings)
    arcs, rings = arcs[:arc_count], rings[:ring_count]
    return Topology(
        area_labels,
        corners[: arcs[-1, 0]],
        np.append(np.int32(0), arcs[:, 0]),
        arcs[:, 1:].copy(),
        turns[: rings[-1, 0]],
        np.append(np.int32(0), rings[:, 0]),
        rings[:, 1].copy(),
    )
