# build: avx2
"""Cutting clusters across one axis: where the squared error falls most, or at the median.

Thresholds are tried between `bins` equal steps across the cluster, at most 256, which is every
threshold there is for 8-bit colours. Ties go to the lowest cluster, axis and threshold.
"""

import cython
import numpy as np
from cython.cimports.huetree.kernels.core.moments import merge_cost
from cython.cimports.huetree.kernels.palettes.records import Cut
from cython.cimports.libc.string import memset


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def bin_of(value: cython.float, low: cython.float, scale: cython.float) -> cython.int:
    half: cython.float = 0.5
    return cython.cast(cython.int, (value - low) * scale + half)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def enclose(
    points: cython.p_const_float,
    members: cython.p_const_int,
    count: cython.Py_ssize_t,
    low: cython.p_float,
    high: cython.p_float,
) -> cython.void:
    """Find the box round one or more members."""
    at: cython.Py_ssize_t
    axis: cython.Py_ssize_t
    for axis in range(4):
        low[axis] = high[axis] = points[4 * members[0] + axis]
    for at in range(1, count):
        point: cython.p_const_float = points + 4 * members[at]
        for axis in range(4):
            low[axis], high[axis] = min(low[axis], point[axis]), max(high[axis], point[axis])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def best_cut(
    points: cython.p_const_float,
    weights: cython.p_const_double,
    members: cython.p_const_int,
    count: cython.Py_ssize_t,
    bins: cython.int,
) -> Cut:
    """The best cut of `members`. Its gain is 0 when they are all one point."""
    low = cython.declare(cython.float[4])
    high = cython.declare(cython.float[4])
    scale = cython.declare(cython.float[4])
    term = cython.declare(cython.double[5])
    below = cython.declare(cython.double[5])
    total = cython.declare(cython.double[5])
    # For each axis and bin: the weight, then four sums.
    moments = cython.declare(cython.double[5][256][4])
    at: cython.Py_ssize_t
    axis: cython.int
    column: cython.int
    step: cython.int
    point: cython.p_const_float
    best: Cut = Cut(0.0, 0, 0.0, 0.0, 0)
    if count < 2:
        return best

    enclose(points, members, count, low, high)
    axes: cython.int = 4 if high[3] > low[3] else 3
    for axis in range(axes):
        scale[axis] = (bins - 1) / (high[axis] - low[axis]) if high[axis] - low[axis] > 1e-6 else 0
        memset(moments[axis], 0, bins * cython.sizeof(term))

    for at in range(count):
        point = points + 4 * members[at]
        term[0] = weights[members[at]]
        for column in range(4):
            term[1 + column] = point[column] * term[0]
        for axis in range(axes):
            step = bin_of(point[axis], low[axis], scale[axis])
            for column in range(5):
                moments[axis][step][column] += term[column]

    memset(total, 0, cython.sizeof(total))
    for step in range(bins):
        for column in range(5):
            total[column] += moments[0][step][column]
    for axis in range(axes):
        memset(below, 0, cython.sizeof(below))
        for step in range(bins - 1 if scale[axis] > 0 else 0):
            for column in range(5):
                below[column] += moments[axis][step][column]
            above: cython.double = total[0] - below[0]
            # The distance between the two means, times both weights to spare the divisions.
            apart: cython.double = 0.0
            for column in range(1, 5):
                apart += (below[column] * total[0] - total[column] * below[0]) ** 2
            gain: cython.double = merge_cost(apart / (below[0] * above) ** 2, below[0], above)
            if gain > best.gain and above > 0:
                best = Cut(gain, axis, low[axis], scale[axis], step)
    return best


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def median_cut(
    points: cython.p_const_float,
    weights: cython.p_const_double,
    members: cython.p_const_int,
    count: cython.Py_ssize_t,
    bins: cython.int,
) -> Cut:
    """Halve the weight across the longest side, for whole coordinates below `bins`.

    The gain is the weight, so that the most populous box is cut first.
    """
    low = cython.declare(cython.float[4])
    high = cython.declare(cython.float[4])
    along = cython.declare(cython.double[256])
    at: cython.Py_ssize_t
    axis: cython.int
    longest: cython.int = 0
    total: cython.double = 0.0
    if count < 2:
        return Cut(0.0, 0, 0.0, 0.0, 0)
    enclose(points, members, count, low, high)
    for axis in range(1, 3):
        if high[axis] - low[axis] > high[longest] - low[longest]:
            longest = axis
    memset(along, 0, bins * cython.sizeof(total))
    for at in range(count):
        along[cython.cast(cython.int, points[4 * members[at] + longest])] += weights[members[at]]
        total += weights[members[at]]
    last: cython.int = cython.cast(cython.int, low[longest])
    below: cython.double = along[last]
    while 2 * below < total and last + 1 < high[longest]:
        last += 1
        below += along[last]
    return Cut(total, longest, 0.0, 1.0, last)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def divide(
    points: cython.p_const_float, members: cython.p_int, count: cython.Py_ssize_t, cut: Cut
) -> cython.Py_ssize_t:
    """Bring the members on the near side of `cut` to the front, and count them."""
    near: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t
    for at in range(count):
        member: cython.int = members[at]
        members[at], members[near] = members[near], member
        near += bin_of(points[4 * member + cut.axis], cut.low, cut.scale) <= cut.last_bin
    return near


def cut_boxes(
    points: cython.const[cython.float][:, ::1],
    weights: cython.const[cython.double][::1],
    bins: cython.int,
    at_median: cython.bint,
    wanted: cython.Py_ssize_t,
    labels: cython.int[::1],
) -> cython.Py_ssize_t:
    """Cut all points into `wanted` boxes, best cut first. Return how many could be made."""
    members: cython.int[::1] = np.arange(points.shape[0], dtype=np.int32)
    starts: cython.int[::1] = np.zeros(wanted, np.int32)
    sizes: cython.int[::1] = np.zeros(wanted, np.int32)
    storage: cython.uchar[::1] = np.empty(wanted * cython.sizeof(Cut), np.uint8)
    cuts = cython.cast(cython.pointer[Cut], cython.address(storage[0]))
    coordinates: cython.p_const_float = cython.address(points[0, 0])
    masses: cython.p_const_double = cython.address(weights[0])
    box: cython.Py_ssize_t
    at: cython.Py_ssize_t
    made: cython.Py_ssize_t = 1
    choose = median_cut if at_median else best_cut
    with cython.nogil:
        sizes[0] = points.shape[0]
        cuts[0] = choose(coordinates, masses, cython.address(members[0]), sizes[0], bins)
        while made < wanted:
            best: cython.Py_ssize_t = 0
            most: cython.double = 0.0
            for box in range(made):
                if cuts[box].gain > most:
                    best, most = box, cuts[box].gain
            if most == 0:
                break
            front: cython.p_int = cython.address(members[starts[best]])
            near: cython.Py_ssize_t = divide(coordinates, front, sizes[best], cuts[best])
            starts[made], sizes[made] = starts[best] + near, sizes[best] - near
            sizes[best] = near
            cuts[best] = choose(coordinates, masses, front, near, bins)
            cuts[made] = choose(coordinates, masses, front + near, sizes[made], bins)
            made += 1
        for box in range(made):
            for at in range(starts[box], starts[box] + sizes[box]):
                labels[members[at]] = box
    return made


def cut_each(
    points: cython.const[cython.float][:, ::1],
    weights: cython.const[cython.double][::1],
    members: cython.int[::1],
    starts: cython.const[cython.int][::1],
    bins: cython.int,
    gains: cython.double[::1],
    middles: cython.int[::1],
) -> None:
    """Find every cluster's best cut, and put its far side in the members from `middles` on."""
    cluster: cython.Py_ssize_t
    coordinates: cython.p_const_float = cython.address(points[0, 0])
    with cython.nogil:
        for cluster in range(gains.shape[0]):
            front: cython.p_int = cython.address(members[0]) + starts[cluster]
            size: cython.Py_ssize_t = starts[cluster + 1] - starts[cluster]
            cut: Cut = best_cut(coordinates, cython.address(weights[0]), front, size, bins)
            gains[cluster] = cut.gain
            middles[cluster] = starts[cluster] + divide(coordinates, front, size, cut)
