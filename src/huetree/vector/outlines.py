"""The areas of each entry as polygons."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import look_up
from huetree.kernels.vector.tracing import trace


def outlines(
    indices: NDArray[Any], visible: NDArray[np.bool_]
) -> dict[int, list[NDArray[np.float64]]]:
    """Each visible entry's rings, as `(N, 2)` points (x, y). Holes run the other way round."""
    numbers = np.where(visible, np.arange(len(visible), dtype=np.int32), np.int32(-2))
    labels = np.pad(look_up(numbers, indices), 1, constant_values=-1)
    cracks = np.count_nonzero(labels[1:] != labels[:-1])
    cracks += np.count_nonzero(labels[:, 1:] != labels[:, :-1])
    # A ring has at least four cracks, and a crack lies on two rings.
    vertices, rings = np.empty((4 * cracks + 1, 2), np.int32), np.empty((cracks // 2, 2), np.int32)
    found: dict[int, list[NDArray[np.float64]]] = {}
    start = 0
    for entry, end in rings[: trace(labels, vertices, rings)].tolist():
        found.setdefault(entry, []).append(vertices[start:end] / 2)
        start = end
    return dict(sorted(found.items()))
