# cython: infer_types=True
"""Figures of labelled regions, added up over one block of pixels at a time."""

import cython
from cython.cimports.libc.math import sqrt

sample = cython.fused_type(cython.uchar, cython.ushort, cython.float, cython.double)


def add_moments(
    values: cython.const[cython.double][:, :, ::1],
    labels: cython.const[cython.int][:, ::1],
    sums: cython.double[:, ::1],
) -> None:
    """Add 1 and each pixel's values to the row of its label."""
    with cython.nogil:
        for y in range(labels.shape[0]):
            for x in range(labels.shape[1]):
                label = labels[y, x]
                sums[label, 0] += 1
                for band in range(values.shape[2]):
                    sums[label, 1 + band] += values[y, x, band]


def add_offsets(
    values: cython.const[sample][:, ::1],
    mask: cython.const[cython.uchar][::1],
    centre: cython.const[cython.double][::1],
    sums: cython.double[::1],
) -> cython.double:
    """Add the offsets from `centre` of the rows in `mask`, and return the sum of their squares."""
    total: cython.double = 0
    with cython.nogil:
        for band in range(values.shape[1]):
            offsets: cython.double = 0
            for at in range(values.shape[0]):
                offset: cython.double = values[at, band] - centre[band] if mask[at] else 0
                offsets += offset
                total += offset * offset
            sums[band] += offsets
    return total


def add_errors(
    values: cython.const[cython.double][:, :, ::1],
    labels: cython.const[cython.int][:, ::1],
    means: cython.const[cython.double][:, ::1],
    errors: cython.double[::1],
    squared: cython.bint,
) -> None:
    """Add each pixel's distance from the mean of its label."""
    with cython.nogil:
        for y in range(labels.shape[0]):
            for x in range(labels.shape[1]):
                label = labels[y, x]
                distance: cython.double = 0
                for band in range(values.shape[2]):
                    distance += (values[y, x, band] - means[label, band]) ** 2
                errors[label] += distance if squared else sqrt(distance)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def add_place(axis: cython.p_longlong, place: cython.Py_ssize_t) -> cython.void:
    axis[0], axis[1], axis[2] = axis[0] + place, min(axis[1], place), max(axis[2], place + 1)


def add_places(
    labels: cython.const[cython.int][:, ::1],
    plane: cython.Py_ssize_t,
    top: cython.Py_ssize_t,
    left: cython.Py_ssize_t,
    places: cython.longlong[:, :, ::1],
) -> None:
    """For each label and axis, keep the sum of the places, the least, and one past the most."""
    with cython.nogil:
        for y in range(top, top + labels.shape[0]):
            for x in range(left, left + labels.shape[1]):
                label = labels[y - top, x - left]
                add_place(cython.address(places[label, 0, 0]), plane)
                add_place(cython.address(places[label, 1, 0]), y)
                add_place(cython.address(places[label, 2, 0]), x)
