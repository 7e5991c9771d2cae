# cython: infer_types=True
"""Moving pixels, pieces of regions and colours to another cluster where that lowers the error.

`moments` has a row for each label and is kept true. `price` is that of two adjacent pixels in
different regions. Each move returns how far it lowered the sum of the error and those prices.
"""

import cython
from cython.cimports.huetree.kernels.core.merges import absorb, distance, ward_cost
from cython.cimports.huetree.kernels.core.moments import split_gain

# A move must gain more than rounding can, or two could undo each other for ever.
LEAST_GAIN = cython.declare(cython.const[cython.double], 1e-13)
# Pixels that wait to be tried again. Any more are left to the next sweep.
WAITING_PIXELS = cython.declare(cython.const[cython.int], 1024)
# A piece stays if its neighbours cannot be shown to hang together within this many steps.
SEARCH_STEPS = cython.declare(cython.const[cython.int], 256)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def leaving_gain(
    part: cython.p_const_double, whole: cython.p_const_double, width: cython.Py_ssize_t
) -> cython.double:
    return split_gain(distance(part, whole, width), part[0], whole[0])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def transfer(
    part: cython.p_const_double,
    source: cython.p_double,
    target: cython.p_double,
    width: cython.Py_ssize_t,
) -> cython.void:
    absorb(source, part, -part[0], width)
    absorb(target, part, part[0], width)


def move_pixels(
    values: cython.const[cython.float][:, ::1],
    labels: cython.int[::1],
    start: cython.Py_ssize_t,
    stop: cython.Py_ssize_t,
    ring: cython.const[cython.int][::1],
    ring_step: cython.int,
    removable: cython.const[cython.uchar][::1],
    moments: cython.double[:, ::1],
    price: cython.double,
) -> cython.double:
    """Try the pixels from `start` to `stop` of a flattened image that has a frame of label 0.

    `ring` holds the offsets of the eight pixels round one, of which every `ring_step`th is a
    neighbour. `removable` says, by which of the eight share its label, whether a pixel may leave.
    """
    waiting = cython.declare(cython.int[1024])
    around = cython.declare(cython.int[8])
    width = moments.shape[1]
    pixel = cython.address(moments[0, 0])
    pixel[0] = 1
    total: cython.double = 0
    # The moves of one call are bounded, so that it stays short.
    allowance = stop - start
    side: cython.int
    other: cython.int
    with cython.nogil:
        for scan in range(start, stop):
            waiting[0] = scan
            count: cython.int = 1
            while count:
                count -= 1
                at = waiting[count]
                own = labels[at]
                if not own:
                    continue
                alike: cython.int = 0
                for side in range(8):
                    around[side] = labels[at + ring[side]]
                    alike |= (around[side] == own) << side
                if not removable[alike]:
                    continue
                for band in range(values.shape[1]):
                    pixel[1 + band] = values[at, band]
                source = cython.address(moments[own, 0])
                leaving = leaving_gain(pixel, source, width)
                best_gain: cython.double = LEAST_GAIN
                best: cython.int = own
                side = 0
                while side < 8:
                    label = around[side]
                    side += ring_step
                    if label == own or label == best or not label:
                        continue
                    gain = leaving - ward_cost(pixel, cython.address(moments[label, 0]), width)
                    if price > 0:
                        shortening: cython.int = 0
                        for other in range(8):
                            shortening += (around[other] == label) - (around[other] == own)
                        gain += price * shortening
                    if gain > best_gain:
                        best_gain, best = gain, label
                if best == own:
                    continue
                transfer(pixel, source, cython.address(moments[best, 0]), width)
                labels[at] = best
                total += best_gain
                allowance -= 1
                if allowance > 0 and count + 8 <= WAITING_PIXELS:
                    for side in range(8):
                        waiting[count] = at + ring[side]
                        count += around[side] != best and waiting[count] < scan
    return total


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def holds_together(
    piece: cython.int,
    starts: cython.const[cython.int][::1],
    neighbours: cython.const[cython.int][::1],
    labels: cython.int[::1],
    marks: cython.uchar[::1],
) -> cython.bint:
    """Whether the region of `piece` stays in one part without it. `marks` is left all zero."""
    sought: cython.uchar = 1
    seen: cython.uchar = 2
    queue = cython.declare(cython.int[256])
    own = labels[piece]
    missing: cython.int = 0
    for edge in range(starts[piece], starts[piece + 1]):
        if labels[neighbours[edge]] == own:
            queue[0] = neighbours[edge]
            marks[queue[0]] = sought
            missing += 1
    if not missing:
        return False
    marks[piece] = marks[queue[0]] = seen
    missing -= 1
    head: cython.int = 0
    count: cython.int = 1
    while missing and head < count:
        first = starts[queue[head]]
        # A large piece may have any number of neighbours, most of them beside the point.
        for edge in range(first, min(starts[queue[head] + 1], first + SEARCH_STEPS)):
            other = neighbours[edge]
            if labels[other] == own and marks[other] != seen and count < SEARCH_STEPS:
                missing -= marks[other] == sought
                marks[other] = seen
                queue[count] = other
                count += 1
        head += 1
    marks[piece] = 0
    for head in range(count):
        marks[queue[head]] = 0
    for edge in range(starts[piece], starts[piece + 1]):
        marks[neighbours[edge]] = 0
    return missing == 0


def move_pieces(
    pieces: cython.const[cython.double][:, ::1],
    starts: cython.const[cython.int][::1],
    neighbours: cython.const[cython.int][::1],
    lengths: cython.const[cython.double][::1],
    labels: cython.int[::1],
    start: cython.int,
    stop: cython.int,
    moments: cython.double[:, ::1],
    price: cython.double,
    borders: cython.double[::1],
    marks: cython.uchar[::1],
    split_gains: cython.double[::1],
    split_pieces: cython.int[::1],
) -> cython.double:
    """Try the pieces from `start` to `stop`, and note each region's best piece to split off.

    The edges of a piece run from `starts[piece]` to the next. `borders` and `marks` are zeros.
    """
    width = moments.shape[1]
    total: cython.double = 0
    with cython.nogil:
        for piece in range(start, stop):
            own = labels[piece]
            part, source = cython.address(pieces[piece, 0]), cython.address(moments[own, 0])
            if source[0] <= part[0]:
                continue
            for edge in range(starts[piece], starts[piece + 1]):
                borders[labels[neighbours[edge]]] += lengths[edge]
            leaving = leaving_gain(part, source, width) - price * borders[own]
            borders[own] = 0
            best_gain: cython.double = LEAST_GAIN * part[0]
            best: cython.int = own
            for edge in range(starts[piece], starts[piece + 1]):
                label = labels[neighbours[edge]]
                if borders[label]:
                    cost = ward_cost(part, cython.address(moments[label, 0]), width)
                    gain = leaving - cost + price * borders[label]
                    borders[label] = 0
                    if gain > best_gain:
                        best_gain, best = gain, label
            if best == own and leaving <= split_gains[own]:
                continue
            if not holds_together(piece, starts, neighbours, labels, marks):
                continue
            if best == own:
                split_gains[own], split_pieces[own] = leaving, piece
            else:
                transfer(part, source, cython.address(moments[best, 0]), width)
                labels[piece] = best
                total += best_gain
    return total


def find_nearest(
    moments: cython.const[cython.double][:, ::1],
    start: cython.int,
    stop: cython.int,
    nearest: cython.int[:, ::1],
    distances: cython.double[:, ::1],
) -> None:
    """List the nearest other clusters of those from `start` to `stop`, nearest first."""
    last = nearest.shape[1] - 1
    with cython.nogil:
        for label in range(start, stop):
            found: cython.Py_ssize_t = 0
            own = cython.address(moments[label, 0])
            for other in range(1, moments.shape[0]):
                apart = distance(own, cython.address(moments[other, 0]), moments.shape[1])
                if other == label or (found > last and apart >= distances[label, last]):
                    continue
                place = min(found, last)
                while place and distances[label, place - 1] > apart:
                    distances[label, place] = distances[label, place - 1]
                    nearest[label, place] = nearest[label, place - 1]
                    place -= 1
                distances[label, place], nearest[label, place] = apart, other
                found += 1


def move_colors(
    colors: cython.const[cython.double][:, ::1],
    labels: cython.int[::1],
    nearest: cython.const[cython.int][:, ::1],
    distances: cython.const[cython.double][:, ::1],
    moments: cython.double[:, ::1],
) -> cython.double:
    """Try each colour in the clusters nearest to its own, wherever they lie in the image."""
    width = moments.shape[1]
    total: cython.double = 0
    with cython.nogil:
        for at in range(colors.shape[0]):
            own = labels[at]
            part, source = cython.address(colors[at, 0]), cython.address(moments[own, 0])
            if source[0] <= part[0]:
                continue
            leaving = leaving_gain(part, source, width)
            # A cluster over twice as far from the colour's own as the colour is cannot be nearer.
            reach = 4 * leaving / part[0]
            best_gain: cython.double = LEAST_GAIN * part[0]
            best: cython.int = own
            for place in range(nearest.shape[1]):
                if distances[own, place] > reach:
                    break
                label = nearest[own, place]
                gain = leaving - ward_cost(part, cython.address(moments[label, 0]), width)
                if gain > best_gain:
                    best_gain, best = gain, label
            if best != own:
                transfer(part, source, cython.address(moments[best, 0]), width)
                labels[at] = best
                total += best_gain
    return total


def price_merges(
    moments: cython.const[cython.double][:, ::1],
    first: cython.const[cython.int][::1],
    second: cython.const[cython.int][::1],
    costs: cython.double[::1],
) -> None:
    """Fill `costs` with the rise in squared error from merging each pair of clusters."""
    with cython.nogil:
        for at in range(costs.shape[0]):
            a, b = cython.address(moments[first[at], 0]), cython.address(moments[second[at], 0])
            costs[at] = ward_cost(a, b, moments.shape[1])
