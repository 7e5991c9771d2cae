"""Which labels touch, and along how much border."""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spans, spread
from huetree.core.trees import stable_order
from huetree.kernels.regions import adjacency
from huetree.regions.merging.grid import Grid, framed_shape

# The pairs that a task may find stay in cache.
PAIRS_PER_TASK = 1 << 17


class FramedLabels(NamedTuple):
    """Flattened labels with 0 all round, so that every pixel has all its neighbours.

    Attributes:
        flat: the labels of the framed `shape`, between two margins.
        inside: the same memory in the shape of the image.
    """

    flat: NDArray[np.int32]
    shape: tuple[int, ...]
    margin: int
    inside: NDArray[np.int32]

    @classmethod
    def empty(cls, shape: tuple[int, ...]) -> "FramedLabels":
        framed = framed_shape(shape)
        margin = sum(math.prod(framed[axis + 1 :]) for axis, size in enumerate(shape) if size > 1)
        flat = np.zeros(math.prod(framed) + 2 * margin, np.int32)
        inside = flat[margin : len(flat) - margin].reshape(framed)[tuple(map(slice, shape))]
        return cls(flat, framed, margin, inside)

    def spans(self, size: int) -> list[slice]:
        """Cut all between the margins into runs of at most `size`."""
        runs = spans(math.prod(self.shape), size)
        return [slice(run.start + self.margin, run.stop + self.margin) for run in runs]


class Borders(NamedTuple):
    """Adjacency lists. Label n has the `neighbours` and `lengths` from `starts[n]` on."""

    starts: NDArray[np.int32]
    neighbours: NDArray[np.int32]
    lengths: NDArray[np.float64]

    @classmethod
    def of_pairs(cls, pairs: NDArray[Any], lengths: NDArray[Any], count: int) -> "Borders":
        """From `(E, 2)` labels up to `count`, in any order. A repeated pair's lengths add up."""
        listed = cls._empty(count, 2 * len(pairs))
        pairs, lengths = np.ascontiguousarray(pairs, np.int32), np.ascontiguousarray(lengths, float)
        adjacency.gather_pairs(pairs, lengths, *listed)
        return listed.merged(np.arange(count + 1, dtype=np.int32))

    @classmethod
    def of_labels(
        cls, labels: NDArray[Any] | FramedLabels, count: int, grid: Grid, threads: int | None
    ) -> "Borders":
        """The borders between the labels on a grid, in its units. Label 0 has none."""
        if isinstance(labels, FramedLabels):
            framed = labels
        else:
            framed = FramedLabels.empty(labels.shape)
            framed.inside[...] = labels
        steps, borders = grid.steps(framed.shape)

        def list_pairs(span: slice) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
            room = (span.stop - span.start) * len(steps) + 2
            pairs, lengths = np.empty((room, 2), np.int32), np.empty(room)
            found = adjacency.list_pairs(
                framed.flat, span.start, span.stop, steps, borders, pairs, lengths
            )
            return pairs[1:found].copy(), lengths[1:found].copy()

        found = spread(list_pairs, framed.spans(PAIRS_PER_TASK // len(grid.offsets)), threads)
        pairs, lengths = map(np.concatenate, zip(*found, strict=True))
        return cls.of_pairs(pairs, lengths, count)

    def merged(self, owners: NDArray[np.int32]) -> "Borders":
        """The borders that are left when each label becomes its entry in `owners`."""
        count = int(owners.max())
        new, places = self._empty(count, len(self.neighbours) + 1), np.full(count + 1, -1, np.int32)
        size = adjacency.contract(*self, owners, stable_order(owners), places, *new)
        return Borders(new.starts, new.neighbours[:size], new.lengths[:size])

    def pairs(self) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float64]]:
        """Each pair of adjacent labels once, the lower first, and the length of its border."""
        first = np.arange(len(self.starts) - 1, dtype=np.int32).repeat(np.diff(self.starts))
        once = np.flatnonzero(first < self.neighbours)
        return first[once], self.neighbours[once], self.lengths[once]

    @classmethod
    def _empty(cls, count: int, size: int) -> "Borders":
        return cls(np.zeros(count + 2, np.int32), np.empty(size, np.int32), np.empty(size))


# Which leaves are neighbours: those on a grid, those that a graph links, or in clusters none.
Layout: TypeAlias = Grid | Borders | None


def borders_between(
    layout: Grid | Borders, labels: NDArray[np.int32], count: int, threads: int | None
) -> Borders:
    """The borders between the regions of a grid or of a graph."""
    if isinstance(layout, Grid):
        return Borders.of_labels(labels, count, layout, threads)
    return layout.merged(np.insert(labels, 0, 0))
