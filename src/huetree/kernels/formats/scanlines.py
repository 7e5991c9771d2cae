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
# Odd, and of mixed bits, to hash by multiplication.
MIXER = cython.declare(cython.const[cython.ulonglong], 0x61C8864680B583EB)
# Deflate's window of 32 kB, on a coarse clock.
TICK_BYTES = cython.declare(cython.const[cython.int], 64)
WINDOW_TICKS = cython.declare(cython.const[cython.uint], 512)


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
    out: cython.uchar[:, ::1],
) -> None:
    """Filter each row as its first byte in `out` says or, if that is no filter, with its best."""
    length = rows.shape[1]
    above = cython.address(zeros[0])
    with cython.nogil:
        for y in range(rows.shape[0]):
            row, residues = cython.address(rows[y, 0]), cython.address(out[y, 1])
            chosen: cython.int = out[y, 0]
            if chosen >= FILTERS:
                chosen = best_filter(row, above, length, step, residues)
            out[y, 0] = chosen
            filter_row(row, above, length, step, chosen, residues)
            above = row


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_new(table: cython.p_uint, key: cython.ulonglong, now: cython.uint) -> cython.int:
    """Whether a key is missing from deflate's window. An entry has 14 bits of it, and a time."""
    mixed: cython.uint = key * MIXER >> 32
    entry: cython.uint = mixed << 18 | now
    age: cython.uint = entry - table[mixed >> 18]
    table[mixed >> 18] = entry
    return age > WINDOW_TICKS


def measure_novelty(
    rows: cython.const[cython.uchar][:, ::1],
    above: cython.const[cython.uchar][::1],
    step: cython.Py_ssize_t,
    magnitudes: cython.const[cython.int][::1],
    seen: cython.uint[:, :, ::1],
    residues: cython.uchar[::1],
    novelty: cython.int[:, :, ::1],
) -> None:
    """For each row and filter, measure what deflate could not copy from the last 32 kB.

    That is the `magnitudes` of the new pixels, and the numbers of new strings of 1, 2 and 6.
    Small pixels go in groups of four bytes. `seen` has a hash table for each filter and string.
    """
    length = rows.shape[1]
    last, out = cython.address(above[0]), cython.address(residues[0])
    unit: cython.Py_ssize_t = 3 if step % 3 == 0 else 4
    sums = cython.declare(cython.int[4])
    method: cython.int
    with cython.nogil:
        for y in range(rows.shape[0]):
            for method in range(FILTERS):
                filter_row(cython.address(rows[y, 0]), last, length, step, method, out)
                sums[0] = sums[1] = sums[2] = sums[3] = 0
                two: cython.ulonglong = 0
                six: cython.ulonglong = 0
                for number in range((length + unit - 1) // unit):
                    at = out + number * unit
                    fourth: cython.uint = at[3] if unit == 4 else 0
                    one: cython.ulonglong = at[0] | at[1] << 8 | at[2] << 16 | fourth << 24
                    if two == one << 32 | one:
                        # A run is all but free, though its length is part of a string.
                        six += 0x01010101
                        continue
                    now: cython.uint = (y * length + number * unit) // TICK_BYTES & 0x3FFFF
                    two, six = two << 32 | one, (six << 11) + one
                    new = is_new(cython.address(seen[method, 0, 0]), one, now)
                    size = magnitudes[at[0]] + magnitudes[at[1]] + magnitudes[at[2]]
                    sums[0] += new * (size + magnitudes[fourth])
                    sums[1] += new
                    sums[2] += is_new(cython.address(seen[method, 1, 0]), two, now)
                    sums[3] += is_new(cython.address(seen[method, 2, 0]), six, now)
                for number in range(4):
                    novelty[y, method, number] = sums[number]
            last = cython.address(rows[y, 0])


def cheapest_filters(
    costs: cython.double[:, ::1], penalty: cython.double, methods: cython.uchar[::1]
) -> None:
    """The filters of the least total cost, with a `penalty` for each change (Viterbi's algorithm).

    Each of `costs` becomes the least from its row to the end.
    """
    method: cython.int
    y: cython.Py_ssize_t
    with cython.nogil:
        for y in range(costs.shape[0] - 1, -1, -1):
            methods[y] = NONE
            for method in range(FILTERS):
                if costs[y, method] < costs[y, methods[y]]:
                    methods[y] = method
            for method in range(FILTERS if y else 0):
                costs[y - 1, method] += min(costs[y, method], costs[y, methods[y]] + penalty)
        for y in range(1, costs.shape[0]):
            if costs[y, methods[y - 1]] <= costs[y, methods[y]] + penalty:
                methods[y] = methods[y - 1]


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
