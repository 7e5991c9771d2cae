"""Preparing pixels for a file: PNG's row filters, and exact indexing."""

import cython
from cython.cimports.libc.stdlib import abs as absolute

FILTERS = cython.declare(cython.const[cython.int], 5)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def paeth(left: cython.short, up: cython.short, corner: cython.short) -> cython.short:
    """Whichever neighbour is nearest to left + up - corner."""
    to_left: cython.short = absolute(up - corner)
    to_up: cython.short = absolute(left - corner)
    to_corner: cython.short = absolute(left + up - 2 * corner)
    other: cython.short = up if to_up <= to_corner else corner
    return left if to_left <= min(to_up, to_corner) else other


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
) -> cython.longlong:
    """Write one row's residues and return the sum of their sizes."""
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
    total: cython.uint = 0
    for at in range(length):
        total += absolute(cython.cast(cython.schar, out[at]))
    return total


def filter_rows(
    rows: cython.const[cython.uchar][:, ::1],
    zeros: cython.const[cython.uchar][::1],
    step: cython.Py_ssize_t,
    method: cython.int,
    out: cython.uchar[:, ::1],
) -> None:
    """Filter with `method`, 0 to 4, or for 5 with whichever leaves each row the least residues."""
    y: cython.Py_ssize_t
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
            least: cython.longlong = 0
            for trial in range(FILTERS if method == FILTERS else 0):
                size = filter_row(row, above, length, step, trial, residues)
                if trial == 0 or size < least:
                    chosen, least = trial, size
            out[y, 0] = chosen
            filter_row(row, above, length, step, chosen, residues)


def index_colors(
    pixels: cython.const[cython.uchar][:, ::1],
    slots: cython.longlong[::1],
    indices: cython.ushort[::1],
    colors: cython.uchar[:, ::1],
) -> cython.Py_ssize_t:
    """Number the colours as they appear. Return their count, or one more than `colors` holds.

    `slots`, all -1 and a power of two long, becomes a hash table of colour << 16 | index.
    """
    at: cython.Py_ssize_t
    channel: cython.Py_ssize_t
    count: cython.Py_ssize_t = 0
    mask: cython.size_t = slots.shape[0] - 1
    golden_ratio: cython.ulonglong = 0x9E3779B97F4A7C15
    with cython.nogil:
        for at in range(pixels.shape[0]):
            color: cython.longlong = 0
            for channel in range(pixels.shape[1]):
                color = color << 8 | pixels[at, channel]
            slot: cython.size_t = (color * golden_ratio >> 40) & mask
            while slots[slot] >= 0 and slots[slot] >> 16 != color:
                slot = (slot + 1) & mask
            if slots[slot] < 0:
                count += 1
                if count > colors.shape[0]:
                    break
                slots[slot] = color << 16 | (count - 1)
                for channel in range(pixels.shape[1]):
                    colors[count - 1, channel] = pixels[at, channel]
            indices[at] = slots[slot] & 0xFFFF
    return count
