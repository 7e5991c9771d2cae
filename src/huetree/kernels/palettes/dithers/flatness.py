# build: avx2
"""Where dithering helps and where it harms, judged on rows of packed colours."""

import cython

# The steps of a gradient are no higher than this, and the edges of a drawn shape are.
STEP = cython.declare(cython.const[cython.int], 6)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def contrast(one: cython.uint, other: cython.uint) -> cython.int:
    """The largest difference in any channel."""
    channel: cython.int
    most: cython.int = 0
    for channel in range(4):
        here: cython.int = one >> 8 * channel & 255
        there: cython.int = other >> 8 * channel & 255
        most = max(most, here - there, there - here)
    return most


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def touch(color: cython.uint, neighbour: cython.uint, counts: cython.p_longlong) -> cython.void:
    if neighbour != color:
        counts[1 + (contrast(color, neighbour) > STEP)] += 1


def find_patches(
    rows: cython.const[cython.uint][:, ::1],
    first: cython.Py_ssize_t,
    last: cython.Py_ssize_t,
    colors: cython.uint[::1],
    counts: cython.longlong[:, ::1],
) -> cython.Py_ssize_t:
    """List the runs of 2×2 squares of one colour that end in rows `first` to `last`. Count them.

    A run's counts are its length, the steps beside it and the edges beside it.
    """
    width: cython.Py_ssize_t = rows.shape[1]
    found: cython.Py_ssize_t = 0
    y: cython.Py_ssize_t
    column: cython.Py_ssize_t
    with cython.nogil:
        for y in range(first, last):
            row: cython.p_const_uint = cython.address(rows[y, 0])
            above: cython.p_const_uint = cython.address(rows[max(y - 1, 0), 0])
            higher: cython.p_const_uint = cython.address(rows[max(y - 2, 0), 0])
            below: cython.p_const_uint = cython.address(rows[min(y + 1, rows.shape[0] - 1), 0])
            x: cython.Py_ssize_t = 1
            while x < width:
                color: cython.uint = row[x]
                if (color ^ row[x - 1]) | (color ^ above[x]) | (color ^ above[x - 1]):
                    x += 1
                    continue
                run: cython.p_longlong = cython.address(counts[found, 0])
                for column in range(counts.shape[1]):
                    run[column] = 0
                touch(color, row[max(x - 2, 0)], run)
                while x < width and row[x] == color and above[x] == color:
                    run[0] += 1
                    touch(color, higher[x], run)
                    touch(color, below[x], run)
                    x += 1
                touch(color, row[min(x, width - 1)], run)
                colors[found] = color
                found += 1
    return found


def rate(
    rows: cython.const[cython.uint][:, ::1],
    kept: cython.const[cython.int][:, ::1],
    strength: cython.float,
    still: cython.float,
    fading: cython.float,
    strengths: cython.uchar[:, ::1],
) -> None:
    """Fill `strengths`, out of 255: 0 where `kept` is 0 or more, and elsewhere `strength`.

    It is `still` where a pixel equals the one left of it or above, and it falls by `fading` for
    each level of contrast with both beyond a step.
    """
    width: cython.Py_ssize_t = rows.shape[1]
    y: cython.Py_ssize_t
    x: cython.Py_ssize_t
    none: cython.float = 0.0
    with cython.nogil:
        for y in range(rows.shape[0]):
            row: cython.p_const_uint = cython.address(rows[y, 0])
            above: cython.p_const_uint = cython.address(rows[max(y - 1, 0), 0])
            keep: cython.p_const_int = cython.address(kept[y, 0])
            out: cython.p_uchar = cython.address(strengths[y, 0])
            out[0] = cython.cast(cython.int, strength) if keep[0] < 0 else 0
            for x in range(1, width):
                busy: cython.int = min(contrast(row[x], row[x - 1]), contrast(row[x], above[x]))
                left: cython.float = max(strength - fading * (max(busy, STEP) - STEP), none)
                left = left if busy else still
                out[x] = cython.cast(cython.int, left) if keep[x] < 0 else 0
