# cython: infer_types=True
"""PNG's row filters, to and from a file."""

import cython
from cython.cimports.libc.stdlib import abs as absolute
from cython.cimports.libc.string import memmove

# PNG's filter types. Each predicts a byte from its neighbours, and stores the residue.
NONE = cython.declare(cython.const[cython.int], 0)
SUB = cython.declare(cython.const[cython.int], 1)
UP = cython.declare(cython.const[cython.int], 2)
AVERAGE = cython.declare(cython.const[cython.int], 3)
PAETH = cython.declare(cython.const[cython.int], 4)
FILTERS = cython.declare(cython.const[cython.int], 5)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def paeth(left: cython.int, up: cython.int, corner: cython.int) -> cython.int:
    """Whichever neighbour is nearest to left + up - corner."""
    low: cython.int = min(left, up)
    high: cython.int = max(left, up)
    # The corner wins only within the middle third between the other two.
    thrice: cython.int = 3 * corner - left - up
    other: cython.int = low if high <= thrice else corner
    return high if thrice <= low else other


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def filter_row(
    row: cython.p_const_uchar,
    above: cython.p_const_uchar,
    length: cython.Py_ssize_t,
    step: cython.Py_ssize_t,
    method: cython.int,
    out: cython.p_uchar,
) -> cython.void:
    """Write one row's residues. Each filter has its own loop, which the compiler vectorises."""
    at: cython.Py_ssize_t
    # The first pixel has zeros to its left.
    for at in range(step):
        out[at] = row[at] - (0 if method < UP else above[at] >> (method == AVERAGE))
    if method == NONE:
        for at in range(step, length):
            out[at] = row[at]
    elif method == SUB:
        for at in range(step, length):
            out[at] = row[at] - row[at - step]
    elif method == UP:
        for at in range(step, length):
            out[at] = row[at] - above[at]
    elif method == AVERAGE:
        for at in range(step, length):
            out[at] = row[at] - ((row[at - step] + above[at]) >> 1)
    else:
        for at in range(step, length):
            out[at] = row[at] - paeth(row[at - step], above[at], above[at - step])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def best_filter(
    row: cython.p_const_uchar,
    above: cython.p_const_uchar,
    length: cython.Py_ssize_t,
    step: cython.Py_ssize_t,
    residues: cython.p_uchar,
) -> cython.int:
    """The filter that leaves the least sum of absolute residues, as the specification suggests."""
    method: cython.int
    best: cython.int = NONE
    least: cython.uint = 0
    for method in range(FILTERS):
        filter_row(row, above, length, step, method, residues)
        size: cython.uint = 0
        for at in range(length):
            size += absolute(cython.cast(cython.schar, residues[at]))
        if method == NONE or size < least:
            best, least = method, size
    return best


def filter_rows(
    rows: cython.const[cython.uchar][:, ::1],
    zeros: cython.const[cython.uchar][::1],
    step: cython.Py_ssize_t,
    method: cython.int,
    out: cython.uchar[:, ::1],
) -> None:
    """Filter all rows with `method`, or if that is negative, each with its best."""
    length = rows.shape[1]
    above = cython.address(zeros[0])
    with cython.nogil:
        for y in range(rows.shape[0]):
            row, residues = cython.address(rows[y, 0]), cython.address(out[y, 1])
            chosen = method if method >= NONE else best_filter(row, above, length, step, residues)
            out[y, 0] = chosen
            filter_row(row, above, length, step, chosen, residues)
            above = row


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def unfilter_row(
    row: cython.p_uchar,
    above: cython.p_const_uchar,
    length: cython.Py_ssize_t,
    step: cython.Py_ssize_t,
    method: cython.int,
) -> cython.void:
    """Undo a filter in place. With a constant `step`, the pixel to the left stays in registers."""
    left = cython.declare(cython.int[8])
    corner = cython.declare(cython.int[8])
    at: cython.Py_ssize_t
    lane: cython.Py_ssize_t
    for lane in range(step):
        left[lane] = corner[lane] = 0
    if method == UP:
        for at in range(length):
            row[at] += above[at]
        return
    for at in range(length // step if method != NONE else 0):
        for lane in range(step):
            up: cython.int = above[at * step + lane]
            guess: cython.int = left[lane] if method == SUB else (left[lane] + up) >> 1
            if method == PAETH:
                guess = paeth(left[lane], up, corner[lane])
            left[lane], corner[lane] = (row[at * step + lane] + guess) & 0xFF, up
            row[at * step + lane] = cython.cast(cython.uchar, left[lane])


def unfilter(
    data: cython.uchar[::1], zeros: cython.const[cython.uchar][::1], step: cython.Py_ssize_t
) -> cython.bint:
    """Turn filtered rows into plain ones as long as `zeros`, packed at the start of `data`.

    Return whether every filter was a known one.
    """
    length = zeros.shape[0]
    above: cython.p_const_uchar = cython.address(zeros[0])
    method: cython.int = 0
    with cython.nogil:
        for y in range(data.shape[0] // (length + 1)):
            method = data[y * (length + 1)]
            if method >= FILTERS:
                break
            row: cython.p_uchar = cython.address(data[y * length])
            # Close the gaps that the filter types of this row and those above have left.
            memmove(row, row + y + 1, length)
            # Constant arguments make the compiler write a loop for each common case.
            if step == 3 and method == PAETH:
                unfilter_row(row, above, length, 3, PAETH)
            elif step == 4 and method == PAETH:
                unfilter_row(row, above, length, 4, PAETH)
            elif step == 3:
                unfilter_row(row, above, length, 3, method)
            elif step == 4:
                unfilter_row(row, above, length, 4, method)
            else:
                unfilter_row(row, above, length, step, method)
            above = row
    return method < FILTERS
