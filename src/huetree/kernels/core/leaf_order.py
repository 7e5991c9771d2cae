# cython: infer_types=True
"""Laying a tree's leaves out in a row, in which every cluster is one unbroken run."""

import cython
from cython.cimports.huetree.kernels.core.merges import NO_LEAF, Merge, Node

# Callers hold these structs as rows of integers, and find a field's column here.
MERGE_FIELDS = list(cython.cast(object, Merge(0, 0, 0, 0, 0)))
NODE_FIELDS = list(cython.cast(object, Node(0, 0, 0)))


def place_leaves(
    records: cython.const[cython.int][:, ::1],
    places: cython.int[::1],
    places_are_slots: cython.bint,
    keys: cython.longlong[::1],
    costs: cython.float[::1],
) -> None:
    """Undo the merges, last first, giving a place to the leaf that each one sets free.

    The leaf's slot is its place or else its number. There `costs` gets the merge's cost, and `keys`
    a number that sorts the merges from the top of the tree down, with the slot in its low half.
    """
    with cython.nogil:
        for at in range(records.shape[0] - 1, -1, -1):
            merge = cython.cast(cython.pointer[Merge], cython.address(records[at, 0]))[0]
            if merge.first != NO_LEAF:
                places[merge.second] = places[merge.first] + merge.offset
            slot = places[merge.second] if places_are_slots else merge.second
            keys[slot] = slot - (cython.cast(cython.longlong, merge.level) << 32)
            costs[slot] = merge.cost if merge.first != NO_LEAF else 0


def inherit_labels(records: cython.const[cython.int][:, ::1], labels: cython.int[::1]) -> None:
    """Undo the merges, last first, giving each freed leaf the label of the leaf that led it."""
    with cython.nogil:
        for at in range(records.shape[0] - 1, -1, -1):
            merge = cython.cast(cython.pointer[Merge], cython.address(records[at, 0]))[0]
            labels[merge.second] = labels[merge.first]


def continue_runs(places: cython.int[::1]) -> None:
    """Replace each 0 after the first with one more than the value before it."""
    place: cython.int = 0
    with cython.nogil:
        for at in range(1, places.shape[0]):
            place = places[at] if places[at] else place + 1
            places[at] = place


def read_keys(
    keys: cython.const[cython.longlong][::1],
    places: cython.const[cython.int][::1],
    costs: cython.const[cython.float][::1],
    starts: cython.int[::1],
    gains: cython.float[::1],
) -> None:
    """Fill `starts` and `gains` with the place and the cost at each key's slot."""
    with cython.nogil:
        for at in range(keys.shape[0]):
            slot = cython.cast(cython.int, keys[at])
            starts[at], gains[at] = places[slot], costs[slot]


def renumber(numbers: cython.int[::1], table: cython.const[cython.int][::1]) -> None:
    """Replace each number with its entry in `table`."""
    with cython.nogil:
        for at in range(numbers.shape[0]):
            numbers[at] = table[numbers[at]]


def label_leaves(
    positions: cython.const[cython.int][::1],
    bounds: cython.const[cython.int][::1],
    guesses: cython.const[cython.int][::1],
    shift: cython.int,
    labels: cython.int[::1],
) -> None:
    """Count the sorted `bounds` up to each position, starting from `guesses[position >> shift]`."""
    with cython.nogil:
        for at in range(positions.shape[0]):
            label: cython.int = guesses[positions[at] >> shift]
            while bounds[label] <= positions[at]:
                label += 1
            labels[at] = label
