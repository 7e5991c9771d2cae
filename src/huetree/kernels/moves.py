"""Exact moves: a point goes to another cluster whenever that lowers the squared error.

Points are laid out cluster by cluster, so that those of one home try the same few centres, many
points at a time. A move that looks good is then checked against the current moments.
"""

import cython
import numpy as np
from cython.cimports.huetree.kernels.moments import merge_cost, split_gain
from cython.cimports.huetree.kernels.points import (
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
def shift(
    point: cython.p_const_float,
    weight: cython.double,
    moments: cython.p_double,
    centre: cython.p_float,
) -> cython.void:
    """Add a point to a cluster, or with a negative weight take it away."""
    axis: cython.Py_ssize_t
    moments[4] += weight
    share: cython.double = 1 / moments[4]
    for axis in range(4):
        moments[axis] += point[axis] * weight
        centre[axis] = moments[axis] * share


def move_points(
    points: cython.const[cython.float][:, ::1],
    weights: cython.const[cython.double][::1],
    members: cython.const[cython.int][::1],
    starts: cython.const[cython.int][::1],
    neighbours: cython.const[cython.int][:, ::1],
    passes: cython.int,
    slack: cython.float,
    labels: cython.int[::1],
    moments: cython.double[:, ::1],
    centres: cython.float[:, ::1],
) -> cython.Py_ssize_t:
    """Make up to `passes` passes, keeping `moments` and `centres` true. Count the moves."""
    stride: cython.Py_ssize_t = points.shape[0] + LANES
    planes: cython.float[:, ::1] = np.ones((5, stride), np.float32)
    places: cython.int[::1] = np.zeros(stride, np.int32)
    changed: cython.int[::1] = np.zeros(centres.shape[0], np.int32)
    ranks = cython.declare(cython.int[BATCH])
    movers = cython.declare(cython.int[BATCH])
    sweep: cython.int
    place: cython.int
    home: cython.Py_ssize_t
    at: cython.Py_ssize_t
    axis: cython.Py_ssize_t
    moves: cython.Py_ssize_t = 0
    tiny: cython.float = 1e-20
    with cython.nogil:
        for at in range(points.shape[0]):
            for axis in range(4):
                planes[axis, at] = points[members[at], axis]
            planes[4, at] = weights[members[at]]
        for sweep in range(1, passes + 1):
            for home in range(centres.shape[0]):
                latest: cython.int = 0
                for place in range(neighbours.shape[1]):
                    latest = max(latest, changed[neighbours[home, place]])
                start: cython.Py_ssize_t = starts[home]
                while start < starts[home + 1] and latest >= sweep - 1:
                    count: cython.Py_ssize_t = min(BATCH, starts[home + 1] - start)
                    padded: cython.Py_ssize_t = (count + LANES - 1) & ~(LANES - 1)
                    batch: cython.p_float = cython.address(planes[0, start])
                    current: cython.p_int = cython.address(places[start])
                    for at in range(padded):
                        ranks[at] = 0x7FFFFFFF
                    for place in range(neighbours.shape[1]):
                        other: cython.int = neighbours[home, place]
                        x, y, z, w = (
                            centres[other, 0],
                            centres[other, 1],
                            centres[other, 2],
                            centres[other, 3],
                        )
                        share: cython.float = 1 / moments[other, 4]
                        for at in range(padded):
                            part: cython.float = batch[4 * stride + at] * share
                            room: cython.float = (
                                max(slack - slack * part, tiny)
                                if current[at] == place
                                else 1 + part
                            )
                            cost: cython.float = (
                                squared_distance(batch + at, stride, x, y, z, w) / room
                            )
                            ranks[at] = min(ranks[at], rank_of(cost, place))
                    moving: cython.Py_ssize_t = 0
                    for at in range(count):
                        movers[moving] = at
                        moving += ranks[at] & PLACE_MASK != current[at]
                    for at in range(moving):
                        mover: cython.int = movers[at]
                        member: cython.int = members[start + mover]
                        point: cython.p_const_float = cython.address(points[member, 0])
                        source: cython.int = labels[member]
                        target: cython.int = neighbours[home, ranks[mover] & PLACE_MASK]
                        weight: cython.double = weights[member]
                        if moments[source, 4] - weight < 1e-3:
                            continue
                        inside: cython.double = squared_distance(
                            cython.address(centres[source, 0]),
                            1,
                            point[0],
                            point[1],
                            point[2],
                            point[3],
                        )
                        outside: cython.double = squared_distance(
                            cython.address(centres[target, 0]),
                            1,
                            point[0],
                            point[1],
                            point[2],
                            point[3],
                        )
                        if merge_cost(outside, weight, moments[target, 4]) * slack < split_gain(
                            inside, weight, moments[source, 4]
                        ):
                            shift(
                                point,
                                -weight,
                                cython.address(moments[source, 0]),
                                cython.address(centres[source, 0]),
                            )
                            shift(
                                point,
                                weight,
                                cython.address(moments[target, 0]),
                                cython.address(centres[target, 0]),
                            )
                            labels[member], current[mover] = target, ranks[mover] & PLACE_MASK
                            changed[source] = changed[target] = sweep
                            moves += 1
                    start += count
    return moves
