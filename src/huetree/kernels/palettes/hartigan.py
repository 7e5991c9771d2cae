# build: avx2
"""Exact moves: a point goes to another cluster whenever that lowers the squared error.

Points are laid out cluster by cluster, so that those of one home try the same few centres, many
points at a time. A move that looks good is then checked against the current moments.
"""

import cython
import numpy as np
from cython.cimports.huetree.kernels.core.moments import merge_cost, split_gain
from cython.cimports.huetree.kernels.palettes.batches import (
    BATCH,
    LANES,
    PLACE_MASK,
    rank_of,
    squared_distance,
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def try_centre(
    planes: cython.p_const_float,
    stride: cython.Py_ssize_t,
    places: cython.p_const_int,
    count: cython.int,
    centre: cython.p_const_float,
    weight: cython.float,
    place: cython.int,
    slack: cython.float,
    ranks: cython.p_int,
) -> cython.void:
    """Lower `ranks` to what each point costs, for its weight, in the cluster at `place`."""
    x, y, z, w = centre[0], centre[1], centre[2], centre[3]
    share: cython.float = 1 / weight
    one: cython.float = 1.0
    tiny: cython.float = 1e-20
    at: cython.int
    for at in range(count):
        part: cython.float = planes[4 * stride + at] * share
        joining: cython.float = one + part
        staying: cython.float = max(slack * (one - part), tiny)
        distance: cython.float = squared_distance(planes + at, stride, x, y, z, w)
        rank: cython.int = rank_of(distance / (staying if places[at] == place else joining), place)
        least: cython.int = ranks[at]
        ranks[at] = min(least, rank)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def shift(
    point: cython.p_const_float,
    weight: cython.double,
    moments: cython.p_double,
    centre: cython.p_float,
) -> cython.void:
    """Add a point to a cluster, or with a negative weight take it away."""
    sums = cython.declare(cython.double[4])
    axis: cython.Py_ssize_t
    total: cython.double = moments[0] + weight
    share: cython.double = 1 / total
    for axis in range(4):
        sums[axis] = moments[1 + axis] + point[axis] * weight
    for axis in range(4):
        moments[1 + axis] = sums[axis]
    moments[0] = total
    for axis in range(4):
        centre[axis] = sums[axis] * share


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def try_move(
    point: cython.p_const_float,
    weight: cython.double,
    source: cython.Py_ssize_t,
    target: cython.Py_ssize_t,
    slack: cython.double,
    moments: cython.p_double,
    centres: cython.p_float,
) -> cython.bint:
    """Move the point if that still pays and its cluster would not be left empty."""
    x, y, z, w = point[0], point[1], point[2], point[3]
    inside: cython.double = squared_distance(centres + 4 * source, 1, x, y, z, w)
    outside: cython.double = squared_distance(centres + 4 * target, 1, x, y, z, w)
    whole: cython.double = moments[5 * source]
    cost: cython.double = merge_cost(outside, weight, moments[5 * target])
    # No point weighs less than 1, so half is nothing but rounding.
    if whole - weight < 0.5 or cost * slack >= split_gain(inside, weight, whole):
        return False
    shift(point, -weight, moments + 5 * source, centres + 4 * source)
    shift(point, weight, moments + 5 * target, centres + 4 * target)
    return True


def move_points(
    points: cython.const[cython.float][:, ::1],
    weights: cython.const[cython.double][::1],
    members: cython.const[cython.int][::1],
    starts: cython.const[cython.int][::1],
    neighbours: cython.const[cython.int][:, ::1],
    slacks: cython.const[cython.float][::1],
    labels: cython.int[::1],
    moments: cython.double[:, ::1],
    centres: cython.float[:, ::1],
) -> cython.Py_ssize_t:
    """Make a pass for each of `slacks`, keeping `moments` and `centres` true. Count the moves."""
    stride: cython.Py_ssize_t = points.shape[0] + LANES
    planes: cython.float[:, ::1] = np.zeros((5, stride), np.float32)
    # Which of its home's neighbours each point is in, and the last pass that changed each cluster.
    places: cython.int[::1] = np.zeros(stride, np.int32)
    changed: cython.int[::1] = np.zeros(centres.shape[0], np.int32)
    ranks = cython.declare(cython.int[BATCH])
    movers = cython.declare(cython.int[BATCH])
    all_moments: cython.p_double = cython.address(moments[0, 0])
    all_centres: cython.p_float = cython.address(centres[0, 0])
    sweep: cython.int
    place: cython.int
    at: cython.int
    home: cython.Py_ssize_t
    axis: cython.Py_ssize_t
    moves: cython.Py_ssize_t = 0
    with cython.nogil:
        for at in range(points.shape[0]):
            for axis in range(4):
                planes[axis, at] = points[members[at], axis]
            planes[4, at] = weights[members[at]]
        for sweep in range(slacks.shape[0]):
            slack: cython.float = slacks[sweep]
            for home in range(centres.shape[0]):
                latest: cython.int = 0
                for place in range(neighbours.shape[1]):
                    latest = max(latest, changed[neighbours[home, place]])
                start: cython.Py_ssize_t = starts[home]
                while start < starts[home + 1] and latest >= sweep:
                    count: cython.int = min(BATCH, starts[home + 1] - start)
                    padded: cython.int = (count + LANES - 1) & ~(LANES - 1)
                    batch: cython.p_float = cython.address(planes[0, start])
                    current: cython.p_int = cython.address(places[start])
                    for at in range(padded):
                        ranks[at] = 0x7FFFFFFF
                    for place in range(neighbours.shape[1]):
                        other: cython.int = neighbours[home, place]
                        centre: cython.p_float = all_centres + 4 * other
                        mass: cython.float = moments[other, 0]
                        try_centre(
                            batch, stride, current, padded, centre, mass, place, slack, ranks
                        )
                    moving: cython.int = 0
                    for at in range(count):
                        movers[moving] = at
                        moving += ranks[at] & PLACE_MASK != current[at]
                    for at in range(moving):
                        place = ranks[movers[at]] & PLACE_MASK
                        member: cython.int = members[start + movers[at]]
                        point: cython.p_const_float = cython.address(points[member, 0])
                        weight, source, target = (
                            weights[member],
                            labels[member],
                            neighbours[home, place],
                        )
                        if try_move(point, weight, source, target, slack, all_moments, all_centres):
                            labels[member], current[movers[at]] = target, place
                            changed[source] = changed[target] = sweep + 1
                            moves += 1
                    start += count
    return moves
