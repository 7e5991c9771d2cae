# build: avx2
"""Finding flat areas in rows of packed colours."""

import cython

# So many pixels at a time are tested for any patch at all.
SKIP = cython.declare(cython.const[cython.int], 24)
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


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def has_square(row: cython.p_const_uint, above: cython.p_const_uint) -> cython.bint:
    """Whether any of the next pixels ends a square of one colour. This vectorises."""
    x: cython.Py_ssize_t
    found: cython.int = 0
    for x in range(SKIP):
        found |= (row[x] ^ row[x - 1]) | (row[x] ^ above[x]) | (row[x] ^ above[x - 1]) == 0
    return found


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
                if x + SKIP <= width and not has_square(row + x, above + x):
                    x += SKIP
                    continue
                while x < width and (row[x] ^ row[x - 1]) | (row[x] ^ above[x]) | (
                    row[x] ^ above[x - 1]
                ):
                    x += 1
                if x == width:
                    break
                color: cython.uint = row[x]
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
