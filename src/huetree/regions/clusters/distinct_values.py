"""The distinct colours of an image of any type and number of bands."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import VALUES_PER_BLOCK, as_plane, blocks
from huetree.core.threads import spans
from huetree.kernels.core import distinct_rows


class Colors(NamedTuple):
    """`(N, C)` values, their numbers of pixels, and each pixel's colour from 1, or 0 if masked."""

    values: NDArray[Any]
    weights: NDArray[np.int64]
    members: NDArray[np.int32]


def find_colors(values: NDArray[Any], mask: NDArray[np.bool_]) -> Colors:
    """The distinct `(..., C)` values where `mask` is true, in order of first appearance."""
    shape, values, mask = mask.shape, as_plane(values, mask.ndim), as_plane(mask, mask.ndim)
    width = values.shape[2] * values.itemsize
    distinct = np.empty((min(mask.size, 256**width), width), np.uint8)
    weights = np.zeros(len(distinct) + 1, np.int64)
    members = np.zeros(mask.shape, np.int32)
    table, count = np.zeros(1, np.int32), 0
    for block in blocks(values.shape):
        keep = mask[block]
        rows = np.ascontiguousarray(values[block]).view(np.uint8).reshape(-1, width)
        rows = rows if keep.all() else rows.compress(keep.reshape(-1), axis=0)
        if len(table) < 2 * (count + len(rows)):
            table = _larger_table(distinct[:count], len(rows))
        numbers = np.empty(len(rows), np.int32)
        count = distinct_rows.number_rows(rows, table, distinct, count, numbers)
        members[block][keep] = numbers
        np.add.at(weights, numbers, 1)
    return Colors(
        distinct[:count].view(values.dtype), weights[1 : count + 1], members.reshape(shape)
    )


def _larger_table(distinct: NDArray[np.uint8], expected: int) -> NDArray[np.int32]:
    """A hash table of the rows found so far, a quarter full at most with those `expected`."""
    table = np.zeros(min(4 << (len(distinct) + expected).bit_length(), 1 << 30), np.int32)
    for span in spans(len(distinct), VALUES_PER_BLOCK):
        numbers = np.empty(span.stop - span.start, np.int32)
        distinct_rows.number_rows(distinct[span], table, distinct, span.start, numbers)
    return table
