"""Laying a tree's leaves out in a row, in which every cluster is one unbroken run."""

import cython
from cython.cimports.huetree.kernels.merges import NO_LEAF, Merge


def place_leaves(
    records: cython.const[cython.int][:, ::1],
    positions: cython.int[::1],
    keys: cython.longlong[::1],
    costs: cython.float[::1],
) -> None:
    """Undo the merges, last first, giving a position to the leaf that each one sets free.

    At that position `costs` gets the merge's cost, and `keys` a number that sorts the merges from
    the top of the tree down, with the position in its low half.
    """
    at: cython.Py_ssize_t
    with cython.nogil:
        for at in range(records.shape[0] - 1, -1, -1):
            merge = cython.cast(cython.pointer[Merge], cython.address(records[at, 0]))[0]
            if merge.first != NO_LEAF:
                positions[merge.second] = positions[merge.first] + merge.offset
            position: cython.int = positions[merge.second]
            keys[position] = position - (cython.cast(cython.longlong, merge.level) << 32)
            costs[position] = merge.cost if merge.first != NO_LEAF else 0


def read_keys(
    keys: cython.const[cython.longlong][::1],
    costs: cython.const[cython.float][::1],
    starts: cython.int[::1],
    gains: cython.float[::1],
) -> None:
    """Fill `starts` with the position in each key, and `gains` with the cost at that position."""
    at: cython.Py_ssize_t
    with cython.nogil:
        for at in range(keys.shape[0]):
            starts[at] = cython.cast(cython.int, keys[at])
            gains[at] = costs[starts[at]]


def label_leaves(
    positions: cython.const[cython.int][::1],
    bounds: cython.const[cython.int][::1],
    guesses: cython.const[cython.int][::1],
    shift: cython.int,
    labels: cython.int[::1],
) -> None:
    """Count the sorted `bounds` up to each position, starting from `guesses[position >> shift]`."""
    at: cython.Py_ssize_t
    with cython.nogil:
        for at in range(positions.shape[0]):
            label: cython.int = guesses[positions[at] >> shift]
            while bounds[label] <= positions[at]:
                label += 1
            labels[at] = label
