"""PNG's row filters, to and from a file."""

import cython
from cython.cimports.libc.stdlib import abs as absolute
from cython.cimports.libc.string import memmove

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
    """Write one row's residues."""
    at: cython.Py_ssize_t
    for at in range(step):
        out[at] = row[at] - (0 if method < 2 else above[at] >> 1 if method == 3 else above[at])
    if method == 0:
        for at in range(step, length):
            out[at] = row[at]
    elif method == 1:
        for at in range(step, length):
            out[at] = row[at] - row[at - step]
    elif method == 2:
        for at in range(step, length):
            out[at] = row[at] - above[at]
    elif method == 3:
        for at in range(step, length):
            out[at] = row[at] - ((row[at - step] + above[at]) >> 1)
    else:
        for at in range(step, length):
            out[at] = row[at] - paeth(row[at - step], above[at], above[at - step])


def filter_rows(
    rows: cython.const[cython.uchar][:, ::1],
    zeros: cython.const[cython.uchar][::1],
    step: cython.Py_ssize_t,
    method: cython.int,
    out: cython.uchar[:, ::1],
) -> None:
    """Filter with `method`, 0 to 4, or for 5 with whichever leaves each row the least residues."""
    y: cython.Py_ssize_t
    at: cython.Py_ssize_t
    trial: cython.int
    length: cython.Py_ssize_t = rows.shape[1]
    with cython.nogil:
        for y in range(rows.shape[0]):
            row: cython.p_const_uchar = cython.address(rows[y, 0])
            above: cython.p_const_uchar = (
                cython.address(rows[y - 1, 0]) if y else cython.address(zeros[0])
            )
            residues: cython.p_uchar = cython.address(out[y, 1])
            chosen: cython.int = method
            least: cython.uint = 0
            for trial in range(FILTERS if method == FILTERS else 0):
                filter_row(row, above, length, step, trial, residues)
                size: cython.uint = 0
                for at in range(length):
                    size += absolute(cython.cast(cython.schar, residues[at]))
                if trial == 0 or size < least:
                    chosen, least = trial, size
            out[y, 0] = chosen
            filter_row(row, above, length, step, chosen, residues)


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
    if method == 2:
        for at in range(length):
            row[at] += above[at]
        return
    for at in range(length // step if method else 0):
        for lane in range(step):
            up: cython.int = above[at * step + lane]
            guess: cython.int = left[lane] if method == 1 else (left[lane] + up) >> 1
            if method == 4:
                guess = paeth(left[lane], up, corner[lane])
            left[lane], corner[lane] = (row[at * step + lane] + guess) & 0xFF, up
            row[at * step + lane] = cython.cast(cython.uchar, left[lane])


def unfilter(
    data: cython.uchar[::1], zeros: cython.const[cython.uchar][::1], step: cython.Py_ssize_t
) -> cython.bint:
    """Turn filtered rows into plain ones as long as `zeros`, packed at the start of `data`.

    Return whether every filter was a known one.
    """
    y: cython.Py_ssize_t
    length: cython.Py_ssize_t = zeros.shape[0]
    above: cython.p_const_uchar = cython.address(zeros[0])
    method: cython.int = 0
    with cython.nogil:
        for y in range(data.shape[0] // (length + 1)):
            method = data[y * (length + 1)]
            if method >= FILTERS:
                break
            row: cython.p_uchar = cython.address(data[y * length])
            memmove(row, row + y + 1, length)
            if step == 3 and method == 4:
                unfilter_row(row, above, length, 3, 4)
            elif step == 4 and method == 4:
                unfilter_row(row, above, length, 4, 4)
            elif step == 3:
                unfilter_row(row, above, length, 3, method)
            elif step == 4:
                unfilter_row(row, above, length, 4, method)
            else:
                unfilter_row(row, above, length, step, method)
            above = row
    return method < FILTERS
