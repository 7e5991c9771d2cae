# cython: infer_types=True
"""Adjacency lists: the neighbours of label `n` run from `starts[n]` to `starts[n + 1]`."""

import cython

# A border is met again within a few rows, so a small table finds nearly all repeats.
RECENT_PAIRS = cython.declare(cython.const[cython.uint], 4096)
# The scan looks for borders in so many pixels at once.
RUN = cython.declare(cython.const[cython.int], 256)


def list_pairs(
    labels: cython.const[cython.int][::1],
    start: cython.int,
    stop: cython.int,
    steps: cython.const[cython.int][::1],
    borders: cython.const[cython.double][::1],
    pairs: cython.int[:, ::1],
    lengths: cython.double[::1],
) -> cython.int:
    """List the unequal labels above 0 that lie `steps` apart, most once. Return how many."""
    recent = cython.declare(cython.int[4096])
    found = cython.declare(cython.int[256])
    count: cython.int = 1
    first: cython.int = start
    at: cython.int
    slot: cython.uint
    with cython.nogil:
        # Row 0 is a pair that matches nothing, for the table to start with.
        pairs[0, 0] = pairs[0, 1] = 0
        for slot in range(RECENT_PAIRS):
            recent[slot] = 0
        while first < stop:
            for side in range(steps.shape[0]):
                step = steps[side]
                # Listing first spares a branch at each pixel that cannot be foreseen.
                listed: cython.int = 0
                for at in range(first, min(first + RUN, stop)):
                    found[listed] = at
                    listed += labels[at] != labels[at - step]
                for at in range(listed):
                    a, b = labels[found[at]], labels[found[at] - step]
                    a, b = min(a, b), max(a, b)
                    if not a:
                        continue
                    slot = (cython.cast(cython.uint, a) * 67 + b) % RECENT_PAIRS
                    row = recent[slot]
                    is_new: cython.bint = (pairs[row, 0] != a) | (pairs[row, 1] != b)
                    pairs[count, 0], pairs[count, 1], lengths[count] = a, b, 0
                    recent[slot] = row = row + is_new * (count - row)
                    lengths[row] += borders[side]
                    count += is_new
            first += RUN
    return count


def gather_pairs(
    pairs: cython.const[cython.int][:, ::1],
    borders: cython.const[cython.double][::1],
    starts: cython.int[::1],
    neighbours: cython.int[::1],
    lengths: cython.double[::1],
) -> None:
    """List each pair under both its labels, by a counting sort. `starts` is zeros."""
    with cython.nogil:
        for at in range(pairs.shape[0]):
            starts[pairs[at, 0]] += 1
            starts[pairs[at, 1]] += 1
        for label in range(1, starts.shape[0]):
            starts[label] += starts[label - 1]
        # Each list is filled from its end, which leaves `starts` at its start.
        for at in range(pairs.shape[0]):
            for end in range(2):
                starts[pairs[at, end]] -= 1
                place = starts[pairs[at, end]]
                neighbours[place], lengths[place] = pairs[at, 1 - end], borders[at]


def contract(
    starts: cython.const[cython.int][::1],
    neighbours: cython.const[cython.int][::1],
    lengths: cython.const[cython.double][::1],
    owners: cython.const[cython.int][::1],
    order: cython.const[cython.longlong][::1],
    places: cython.int[::1],
    new_starts: cython.int[::1],
    new_neighbours: cython.int[::1],
    new_lengths: cython.double[::1],
) -> cython.int:
    """Make the lists of the `owners`, taking labels in the `order` of those. Return their size.

    `places` is -1 for each owner. The new lists have room for one more than the old.
    """
    count: cython.int = 0
    started: cython.int = 0
    with cython.nogil:
        for at in range(order.shape[0]):
            label = order[at]
            own = owners[label]
            while started <= own:
                new_starts[started] = count
                started += 1
            first = new_starts[own]
            for edge in range(starts[label], starts[label + 1]):
                other = owners[neighbours[edge]]
                if other == own:
                    continue
                # A place before this list's start is left over from another list.
                place = places[other]
                is_new: cython.bint = place < first
                new_neighbours[count], new_lengths[count] = other, 0
                places[other] = place = place + is_new * (count - place)
                new_lengths[place] += lengths[edge]
                count += is_new
        for at in range(started, new_starts.shape[0]):
            new_starts[at] = count
    return count
