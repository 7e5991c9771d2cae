# cython: infer_types=True
"""Putting rows of moments in the order of a balanced k-d tree, one level at a time."""

import cython
from cython.cimports.libc.math import INFINITY

# So many points of a run are enough to tell its longest axis.
SAMPLES = cython.declare(cython.const[cython.int], 32)


def halve_runs(
    moments: cython.const[cython.double][:, ::1],
    order: cython.int[::1],
    keys: cython.float[::1],
    runs: cython.longlong,
) -> None:
    """Arrange each of `runs` equal runs of `order` so that its halves lie apart on one axis."""
    count: cython.longlong = order.shape[0]
    with cython.nogil:
        for run in range(runs):
            start, stop = count * run // runs, count * (run + 1) // runs
            axis = longest_axis(moments, order, start, stop)
            for at in range(start, stop):
                keys[at] = moments[order[at], axis]
            select(keys, order, start, stop - 1, count * (2 * run + 1) // (2 * runs))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def longest_axis(
    moments: cython.const[cython.double][:, ::1],
    order: cython.int[::1],
    start: cython.Py_ssize_t,
    stop: cython.Py_ssize_t,
) -> cython.Py_ssize_t:
    step = (stop - start) // SAMPLES + 1
    longest: cython.double = -1
    axis: cython.Py_ssize_t = 1
    for band in range(1, moments.shape[1]):
        low: cython.double = INFINITY
        high: cython.double = -INFINITY
        for sample in range((stop - start) // step):
            value = moments[order[start + sample * step], band]
            low, high = min(low, value), max(high, value)
        if high - low > longest:
            longest, axis = high - low, band
    return axis


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def select(
    keys: cython.float[::1],
    order: cython.int[::1],
    first: cython.Py_ssize_t,
    last: cython.Py_ssize_t,
    middle: cython.Py_ssize_t,
) -> cython.void:
    """Hoare's selection: bring the lesser keys before `middle`, and move `order` with them."""
    while first < last:
        # A scrambled choice of pivot, so that no common order of the keys is slow.
        scrambled: cython.longlong = (first + last) * cython.cast(cython.longlong, 1103515245)
        pivot = keys[first + scrambled % (last - first)]
        up, down = first, last
        while up <= down:
            while keys[up] < pivot:
                up += 1
            while keys[down] > pivot:
                down -= 1
            if up <= down:
                keys[up], keys[down] = keys[down], keys[up]
                order[up], order[down] = order[down], order[up]
                up, down = up + 1, down - 1
        if down < middle:
            first = up
        if middle < up:
            last = down
