"""A binary tree over any leaves, held as flat arrays. Regions and palettes both build on it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spans, spread
from huetree.kernels.core import leaf_order

MERGE_COLUMNS, NODE_COLUMNS = len(leaf_order.MERGE_FIELDS), len(leaf_order.NODE_FIELDS)
FIRST, SECOND, OFFSET, COST = map(
    leaf_order.MERGE_FIELDS.index, ("first", "second", "offset", "cost")
)
FIRST_LEAF, LEAVES = map(leaf_order.NODE_FIELDS.index, ("first", "leaves"))

# A task takes a few milliseconds: worth a thread, and no wait for Ctrl-C.
LEAVES_PER_TASK = 1 << 18
# Each halving before the sort is another pass over the keys.
MOST_SORT_PIECES = 16
# A cut looks labels up in a table with this many entries a cluster, so it seldom needs to search.
GUESSES_PER_CLUSTER = 64


@dataclass(frozen=True, eq=False)
class Tree:
    """The leaves stand in a row, darker child first, so that every cluster is an unbroken run.

    Attributes:
        positions: each leaf's place in the row, from 1; 0 for a leaf that is left out.
        starts: the first `g` of these are the places where the runs of level `g` begin.
        gains: how far the error falls with each start.
        roots: the least number of clusters. It is more than 1 in a forest.
        strengths: if the top of the tree is not ordered by error, what orders the first starts
            after the roots. They fall.
    """

    positions: NDArray[np.int32]
    starts: NDArray[np.int32]
    gains: NDArray[np.float32]
    roots: int
    strengths: NDArray[np.float32] | None = None

    def labels(self, count: int, threads: int | None = None) -> NDArray[np.int32]:
        """Number each leaf's cluster, from 1 to `count`, in the order of the row."""
        positions = self.positions.reshape(-1)
        end = len(positions) + 1
        bounds = np.append(np.sort(self.starts[:count]), np.int32(end))
        shift = (end // (len(bounds) * GUESSES_PER_CLUSTER)).bit_length()
        blocks = (bounds + ((1 << shift) - 1)) >> shift
        blocks[1:] -= blocks[:-1].copy()
        guesses = np.arange(len(bounds), dtype=np.int32).repeat(blocks)
        labels = np.empty(len(positions), np.int32)
        spread(
            lambda span: leaf_order.label_leaves(
                positions[span], bounds, guesses, shift, labels[span]
            ),
            spans(len(labels), 4 * LEAVES_PER_TASK),
            threads,
        )
        return labels.reshape(self.positions.shape)

    def errors(self, most: int) -> NDArray[np.float64]:
        """The error above the finest level's, indexed by the count, from 0 to `most`."""
        rest = self.gains[most:].sum(dtype=np.float64)
        return np.append(rest, self.gains[:most][::-1]).cumsum()[::-1]

    def ancestors(self, count: int, coarser: int) -> NDArray[np.int32]:
        """For each label at level `count`, from 0, the label that holds it at level `coarser`."""
        runs = np.append(np.int32(0), np.sort(self.starts[:count]))
        return np.searchsorted(np.sort(self.starts[:coarser]), runs, "right").astype(np.int32)

    def linkage(self, count: int) -> NDArray[np.float64]:
        """Rows of two clusters, the cost of merging them and their size, from level `count` up."""
        # A run of labels is known at its two ends: by the other end, and by its cluster's number.
        other_end, cluster = list(range(count)), list(range(count))
        gaps = np.argsort(np.argsort(self.starts[:count]))
        rows = np.empty((max(count - 1, 0), 4))
        for step, gap in enumerate(gaps[:0:-1].tolist()):
            first, last = other_end[gap - 1], other_end[gap]
            cost = self.gains[count - 1 - step]
            rows[step] = cluster[gap - 1], cluster[gap], cost, last - first + 1
            other_end[first], other_end[last] = last, first
            cluster[first] = cluster[last] = count + step
        return rows


def leaf_nodes(count: int) -> NDArray[np.int32]:
    """The nodes of the leaves of `TreeBuilder.of_leaves`, before any merge."""
    nodes = np.zeros((count, NODE_COLUMNS), np.int32)
    nodes[:, FIRST_LEAF], nodes[:, LEAVES] = np.arange(1, count + 1), 1
    return nodes


def stable_order(values: NDArray[np.int32] | NDArray[np.float32]) -> NDArray[np.int64]:
    """A stable `argsort`, several times as fast, of floats or of integers from 0."""
    bits = values.view(np.int32)
    if values.dtype.kind == "f":  # the bits of negative floats run backwards
        bits = bits ^ (bits >> 31 & 0x7FFFFFFF)
    keys = bits.astype(np.int64) << 32 | np.arange(len(values))
    keys.sort()
    return keys & 0xFFFFFFFF


class TreeBuilder:
    """A tree in the making. Its branches may be added from several threads.

    Each leaf has a slot, from 1, that holds the merge at which it stopped leading a cluster. The
    leaves of a branch have consecutive slots, in the order that they will have in the row.
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.slots = np.zeros(shape, np.int32)
        self._keys = np.zeros(1 + self.slots.size, np.int64)
        self._costs = np.empty(1 + self.slots.size, np.float32)

    @classmethod
    def of_leaves(cls, count: int) -> "TreeBuilder":
        """A builder in which each leaf is a branch of its own."""
        builder = cls((count,))
        builder.slots[:] = np.arange(1, count + 1)
        return builder

    def add_branches(
        self, merges: NDArray[np.int32], nodes: NDArray[np.int32], first_slot: int
    ) -> NDArray[np.int32]:
        """Take the merges that made `nodes`, which from now on name their first leaf by its slot.

        Returns the slot of each of their leaves.
        """
        slots = np.zeros(len(merges) + len(nodes), np.int32)
        firsts = first_slot + nodes[:, LEAVES].cumsum() - nodes[:, LEAVES]
        slots[nodes[:, FIRST_LEAF]] = firsts
        nodes[:, FIRST_LEAF] = firsts
        leaf_order.place_leaves(merges, slots, True, self._keys, self._costs)
        return slots

    def finish(self, merges: NDArray[np.int32], threads: int | None) -> Tree:
        """Take the merges that joined the branches. `slots` becomes the tree's `positions`."""
        keys, costs, leaves = self._keys, self._costs, self.slots.reshape(-1)
        roots = merges[merges[:, FIRST] < 0]
        roots = roots[stable_order(roots[:, COST])]
        places = np.zeros(len(keys), np.int32)
        places[roots[:, SECOND]] = 1 + roots[:, OFFSET].cumsum() - roots[:, OFFSET]
        leaf_order.place_leaves(merges, places, False, keys, costs)
        leaf_order.continue_runs(places)

        _sort(keys, threads)
        # Merges inside uniform areas have level 0. They are never undone.
        keys = keys[: keys.searchsorted(0)]
        starts, gains = np.empty(len(keys), np.int32), np.empty(len(keys), np.float32)

        def fill(span: slice) -> None:
            leaf_order.read_keys(keys[span], places, costs, starts[span], gains[span])
            leaf_order.renumber(leaves[span], places)

        spread(fill, spans(len(leaves), LEAVES_PER_TASK), threads, 1)
        starts[: len(roots)].sort()
        return Tree(self.slots, starts, gains, len(roots))


def _sort(keys: NDArray[np.int64], threads: int | None) -> None:
    """Sort in place, in pieces that are short enough to share out and to interrupt."""
    pieces = [keys]
    while len(pieces[0]) > LEAVES_PER_TASK and len(pieces) < MOST_SORT_PIECES:
        pieces = [half for halves in spread(_halve, pieces, threads) for half in halves]
    spread(np.ndarray.sort, pieces, threads, 0.5)


def _halve(piece: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    middle = len(piece) // 2
    piece.partition(middle)
    return [piece[:middle], piece[middle:]]
