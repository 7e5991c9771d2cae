# cython: infer_types=True
"""Hartigan's method on rows of moments with any number of bands. `moments` is kept true."""

import cython
from cython.cimports.huetree.kernels.core.merges import distance, ward_cost
from cython.cimports.huetree.kernels.regions.moves import leaving_gain, transfer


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
                # An insertion sort, as few get this far.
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
    least_gain: cython.double,
) -> cython.double:
    """Try each colour in the clusters nearest to its own, and return the fall in error."""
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
            best_gain: cython.double = least_gain * part[0]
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
