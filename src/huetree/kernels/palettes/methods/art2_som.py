# build: avx2
"""Methods that learn from one point at a time.

Centres are held as three planes, whose unused places lie far from every point.
"""

import cython
from cython.cimports.huetree.kernels.palettes.batches import LANES
from cython.cimports.huetree.kernels.palettes.search import nearest_in

# The planes hold whole vectors of this many centres.
VECTOR_SIZE = LANES


def resonate(
    points: cython.const[cython.float][:, ::1],
    radius: cython.double,
    planes: cython.float[:, ::1],
    sums: cython.double[:, ::1],
    count: cython.Py_ssize_t,
) -> tuple[int, int]:
    """ART2: each point joins its nearest centre if within `radius`, or else founds a cluster.

    A row of `sums` is a count and three sums. It stops at a point that finds no row left, and
    returns the number of clusters and of points done.
    """
    done: cython.Py_ssize_t = 0
    axis: cython.Py_ssize_t
    with cython.nogil:
        while done < points.shape[0]:
            point: cython.p_const_float = cython.address(points[done, 0])
            cluster: cython.Py_ssize_t = nearest_in(
                cython.address(planes[0, 0]), planes.shape[1], (count + LANES) & -LANES, point
            )
            distance: cython.double = 0.0
            for axis in range(3):
                distance += (point[axis] - planes[axis, cluster]) ** 2
            if distance > radius * radius:
                if count == sums.shape[0]:
                    break
                cluster = count
                count += 1
            sums[cluster, 0] += 1
            for axis in range(3):
                sums[cluster, 1 + axis] += point[axis]
                planes[axis, cluster] = sums[cluster, 1 + axis] / sums[cluster, 0]
            done += 1
    return count, done


def pull_chain(
    points: cython.const[cython.float][:, ::1],
    pulls: cython.const[cython.float][::1],
    planes: cython.float[:, ::1],
    count: cython.Py_ssize_t,
) -> None:
    """Kohonen's rule: a point draws the neurons round its nearest by `pulls`, centred there."""
    reach: cython.Py_ssize_t = pulls.shape[0] // 2
    at: cython.Py_ssize_t
    axis: cython.Py_ssize_t
    neuron: cython.Py_ssize_t
    with cython.nogil:
        for at in range(points.shape[0]):
            point: cython.p_const_float = cython.address(points[at, 0])
            length: cython.int = planes.shape[1]
            winner: cython.Py_ssize_t = nearest_in(
                cython.address(planes[0, 0]), length, length, point
            )
            for axis in range(3):
                value: cython.float = point[axis]
                for neuron in range(max(winner - reach, 0), min(winner + reach + 1, count)):
                    pull: cython.float = pulls[neuron - winner + reach]
                    planes[axis, neuron] += pull * (value - planes[axis, neuron])
