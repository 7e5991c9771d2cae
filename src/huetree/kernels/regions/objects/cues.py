# cython: infer_types=True
# build: avx2
"""Filtering a thumbnail, and adding up what it shows in each superpixel and along each border."""

import cython
from cython.cimports.libc.math import fabsf, sqrtf

sample = cython.fused_type(cython.uchar, cython.ushort, cython.float)


def mix_rows(
    values: cython.const[sample][:, ::1],
    sources: cython.const[cython.int][:, ::1],
    weights: cython.const[cython.float][:, ::1],
    out: cython.float[:, ::1],
) -> None:
    """Add to each row of `out` the rows of `values` that are its `sources`, times its `weights`."""
    with cython.nogil:
        for row in range(out.shape[0]):
            for tap in range(sources.shape[1]):
                source, weight = sources[row, tap], weights[row, tap]
                for column in range(out.shape[1]):
                    out[row, column] += weight * values[source, column]


def bin_gradients(
    gradients: cython.const[cython.float][:, ::1],
    directions: cython.const[cython.float][:, ::1],
    steps: cython.const[cython.float][::1],
    slopes: cython.float[::1],
    bins: cython.int[::1],
) -> None:
    """Find the length of each column of `gradients`, and bin it by `steps` and by direction."""
    along = cython.declare(cython.float[256])
    most = cython.declare(cython.float[256])
    with cython.nogil:
        for block in range((bins.shape[0] + 255) // 256):
            start = 256 * block
            size = min(256, bins.shape[0] - start)
            slope, found = cython.address(slopes[start]), cython.address(bins[start])
            for at in range(size):
                most[at] = slope[at] = found[at] = 0
            for direction in range(directions.shape[0]):
                for at in range(size):
                    along[at] = 0
                for axis in range(gradients.shape[0]):
                    share = directions[direction, axis]
                    for at in range(size):
                        along[at] += share * gradients[axis, start + at]
                for at in range(size):
                    found[at] = direction if fabsf(along[at]) > most[at] else found[at]
                    most[at] = max(most[at], fabsf(along[at]))
            for axis in range(gradients.shape[0]):
                for at in range(size):
                    slope[at] += gradients[axis, start + at] * gradients[axis, start + at]
            for at in range(size):
                slope[at] = sqrtf(slope[at])
            for step in range(steps.shape[0]):
                for at in range(size):
                    found[at] += directions.shape[0] * (slope[at] > steps[step])


def count_bins(
    labels: cython.const[cython.int][::1],
    cells: cython.const[cython.int][::1],
    bins: cython.const[cython.int][::1],
    counts: cython.int[:, ::1],
) -> None:
    """Count the bin of each pixel's cell in the row of its label."""
    with cython.nogil:
        for at in range(labels.shape[0]):
            counts[labels[at], bins[cells[at]]] += 1


def sum_borders(
    labels: cython.const[cython.int][::1],
    cells: cython.const[cython.int][::1],
    start: cython.Py_ssize_t,
    stop: cython.Py_ssize_t,
    step: cython.Py_ssize_t,
    length: cython.double,
    maps: cython.const[cython.float][:, ::1],
    rows: cython.int[:, ::1],
    sums: cython.double[:, ::1],
) -> None:
    """Add the border between unequal labels `step` apart, and the `maps` along it, to `sums`.

    `rows` has the row of each pair met so far, the lower label first, and their count at [0, 0].
    """
    with cython.nogil:
        for at in range(start, stop):
            a, b = labels[at], labels[at - step]
            if a == b:
                continue
            a, b = min(a, b), max(a, b)
            if not rows[a, b]:
                rows[0, 0] += 1
                rows[a, b] = rows[0, 0]
            row, one, other = rows[a, b], cells[at], cells[at - step]
            sums[row, 0] += length
            for cue in range(maps.shape[0]):
                sums[row, 1 + cue] += length * 0.5 * (maps[cue, one] + maps[cue, other])
