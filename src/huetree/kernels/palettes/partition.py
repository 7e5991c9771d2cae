# build: avx2
"""Clusters of weighted points: their moments, members and neighbours, and exchanges among them.

A row of `moments` is the weight and then four sums. The members of cluster c are
`members[starts[c] : starts[c + 1]]`.
"""

import cython
import numpy as np
from cython.cimports.huetree.kernels.core.moments import merge_cost
from cython.cimports.huetree.kernels.palettes.batches import FloatBits, squared_distance


def sum_moments(
    points: cython.const[cython.float][:, ::1],
    weights: cython.const[cython.double][::1],
    labels: cython.const[cython.int][::1],
    moments: cython.double[:, ::1],
) -> None:
    """Add each point to the moments of its cluster."""
    point: cython.Py_ssize_t
    axis: cython.Py_ssize_t
    with cython.nogil:
        for point in range(points.shape[0]):
            label: cython.int = labels[point]
            weight: cython.double = weights[point]
            for axis in range(4):
                moments[label, 1 + axis] += points[point, axis] * weight
            moments[label, 0] += weight


def measure(
    points: cython.const[cython.float][:, ::1],
    labels: cython.const[cython.int][::1],
    centres: cython.const[cython.float][:, ::1],
    distances: cython.float[::1],
) -> None:
    """Fill `distances` with each point's squared distance to its cluster's centre."""
    point: cython.Py_ssize_t
    with cython.nogil:
        for point in range(points.shape[0]):
            centre: cython.p_const_float = cython.address(centres[labels[point], 0])
            distances[point] = squared_distance(
                centre, 1, points[point, 0], points[point, 1], points[point, 2], points[point, 3]
            )


def group(
    labels: cython.const[cython.int][::1], members: cython.int[::1], starts: cython.int[::1]
) -> None:
    """Sort the points by label into `members`. `starts` comes zeroed."""
    point: cython.Py_ssize_t
    cluster: cython.Py_ssize_t
    with cython.nogil:
        for point in range(labels.shape[0]):
            starts[labels[point]] += 1
        for cluster in range(1, starts.shape[0]):
            starts[cluster] += starts[cluster - 1]
        for point in range(labels.shape[0] - 1, -1, -1):
            starts[labels[point]] -= 1
            members[starts[labels[point]]] = point


def find_neighbours(
    planes: cython.const[cython.float][:, ::1], neighbours: cython.int[:, ::1]
) -> None:
    """List for each centre, of `(4, K)` planes, itself and then the nearest others, in order."""
    count: cython.int = planes.shape[1]
    storage: cython.uint[::1] = np.empty(count, np.uint32)
    ranks: cython.p_uint = cython.address(storage[0])
    centres: cython.p_const_float = cython.address(planes[0, 0])
    number_mask: cython.uint = (1 << int(count).bit_length()) - 1
    distance = cython.declare(FloatBits)
    centre: cython.int
    other: cython.int
    place: cython.Py_ssize_t
    with cython.nogil:
        for centre in range(count):
            x, y, z, w = planes[0, centre], planes[1, centre], planes[2, centre], planes[3, centre]
            for other in range(count):
                distance.value = squared_distance(centres + other, count, x, y, z, w)
                ranks[other] = (distance.bits | number_mask) + 1 + other
            ranks[centre] = 0
            neighbours[centre, 0] = centre
            floor: cython.uint = 1
            for place in range(1, neighbours.shape[1]):
                # Ranks that are already taken wrap round to the top.
                least: cython.uint = 0xFFFFFFFF
                for other in range(count):
                    least = min(least, ranks[other] - floor)
                neighbours[centre, place] = (least + floor) & number_mask
                floor += least + 1


def cheapest_merges(
    centres: cython.const[cython.float][:, ::1],
    moments: cython.const[cython.double][:, ::1],
    neighbours: cython.const[cython.int][:, ::1],
    costs: cython.double[::1],
    partners: cython.int[::1],
) -> None:
    """Find for each cluster the neighbour that it costs least to merge with."""
    cluster: cython.Py_ssize_t
    place: cython.Py_ssize_t
    with cython.nogil:
        for cluster in range(centres.shape[0]):
            x, y, z = centres[cluster, 0], centres[cluster, 1], centres[cluster, 2]
            for place in range(1, neighbours.shape[1]):
                other: cython.int = neighbours[cluster, place]
                distance: cython.double = squared_distance(
                    cython.address(centres[other, 0]), 1, x, y, z, centres[cluster, 3]
                )
                cost: cython.double = merge_cost(distance, moments[cluster, 0], moments[other, 0])
                if place == 1 or cost < costs[cluster]:
                    costs[cluster], partners[cluster] = cost, other


def exchange(
    gains: cython.const[cython.double][::1],
    by_gain: cython.const[cython.Py_ssize_t][::1],
    costs: cython.const[cython.double][::1],
    by_cost: cython.const[cython.Py_ssize_t][::1],
    partners: cython.const[cython.int][::1],
    members: cython.const[cython.int][::1],
    starts: cython.const[cython.int][::1],
    middles: cython.const[cython.int][::1],
    labels: cython.int[::1],
) -> cython.Py_ssize_t:
    """Pair the best splits with the cheapest merges while they gain, and count the pairs.

    The merge frees a label, which the far side of the split takes. No cluster takes part twice.
    """
    taken: cython.uchar[::1] = np.zeros(gains.shape[0], np.uint8)
    count: cython.Py_ssize_t = gains.shape[0]
    next_split: cython.Py_ssize_t = 0
    done: cython.Py_ssize_t = 0
    rank: cython.Py_ssize_t
    at: cython.Py_ssize_t
    with cython.nogil:
        for rank in range(count):
            while next_split < count and taken[by_gain[next_split]]:
                next_split += 1
            if next_split == count:
                break
            split: cython.Py_ssize_t = by_gain[next_split]
            freed: cython.Py_ssize_t = by_cost[rank]
            partner: cython.Py_ssize_t = partners[freed]
            if gains[split] <= costs[freed]:
                break
            if taken[freed] or taken[partner] or split == freed or split == partner:
                continue
            taken[split] = taken[freed] = taken[partner] = 1
            for at in range(starts[freed], starts[freed + 1]):
                labels[members[at]] = partner
            for at in range(middles[split], starts[split + 1]):
                labels[members[at]] = freed
            done += 1
    return done
