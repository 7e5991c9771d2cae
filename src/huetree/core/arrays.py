"""Going through a large array block by block, so that no step makes a large copy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spans

Block = tuple[slice, slice]

# A block of this many float64 stays in cache.
VALUES_PER_BLOCK = 1 << 17


def blocks(shape: tuple[int, ...]) -> list[Block]:
    """Cut an `(H, W)` or `(H, W, C)` image into runs of rows, or very long rows into pieces."""
    pixels = VALUES_PER_BLOCK // (shape[2] if len(shape) > 2 else 1)
    rows, columns = spans(shape[0], pixels // shape[1]), spans(shape[1], pixels)
    return [(ys, xs) for ys in rows for xs in columns]


def as_plane(array: NDArray[Any], dimensions: int) -> NDArray[Any]:
    """The first `dimensions` axes as two, for work that does not care where a pixel lies."""
    return array if dimensions == 2 else array.reshape(-1, *array.shape[dimensions - 1 :])


def for_kernels(values: NDArray[Any]) -> NDArray[Any]:
    """The same numbers, contiguous, as uint8, uint16, float32 or float64. Most need no copy."""
    types = (np.uint8, np.uint16, np.float32)
    dtype = next((each for each in types if np.can_cast(values.dtype, each)), np.float64)
    return np.ascontiguousarray(values, dtype)


def look_up(table: NDArray[Any], labels: NDArray[Any]) -> NDArray[Any]:
    """`table[labels]`, without the 64-bit copy of all the labels that NumPy would make."""
    out = np.empty(labels.shape + table.shape[1:], table.dtype)
    if not out.size:
        return out
    source, target = as_plane(labels, labels.ndim), as_plane(out, labels.ndim)
    for block in blocks(target.shape):
        table.take(source[block], axis=0, out=target[block], mode="clip")
    return out


def is_among(values: NDArray[Any], others: NDArray[Any]) -> NDArray[np.bool_]:
    """As `np.isin`, whose first call can import numpy.ma: a tenth of a short run."""
    others = np.sort(others)
    return np.asarray(others.searchsorted(values, "right") > others.searchsorted(values))
