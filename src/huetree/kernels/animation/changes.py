# build: avx2
# cython: infer_types=True
"""What is new in a frame: the pixels that have changed, and the colours not seen before."""

import cython


def measure_changes(
    frame: cython.const[cython.uint][:, ::1],
    before: cython.const[cython.uint][:, ::1],
    changes: cython.uchar[:, ::1],
) -> None:
    """Fill `changes` with each pixel's largest difference in any channel."""
    with cython.nogil:
        for y in range(frame.shape[0]):
            new: cython.p_const_uint = cython.address(frame[y, 0])
            old: cython.p_const_uint = cython.address(before[y, 0])
            out = cython.address(changes[y, 0])
            for x in range(frame.shape[1]):
                most: cython.int = 0
                for channel in range(4):
                    step: cython.int = (new[x] >> 8 * channel & 255) - (old[x] >> 8 * channel & 255)
                    most = max(most, max(step, -step))
                out[x] = most


def measure_blocks(
    frame: cython.const[cython.uchar][:, :, ::1],
    before: cython.const[cython.uchar][:, :, ::1],
    side: cython.Py_ssize_t,
    columns: cython.short[:, ::1],
    shifts: cython.float[:, ::1],
    peaks: cython.float[:, ::1],
) -> None:
    """For each block, the largest difference of a channel's mean, and of any one value.

    `columns` is `(2, 4 W)` of scratch.
    """
    height, width = frame.shape[0], frame.shape[1]
    sums, highs = cython.address(columns[0, 0]), cython.address(columns[1, 0])
    totals = cython.declare(cython.int[4])
    with cython.nogil:
        for row in range(shifts.shape[0]):
            rows: cython.Py_ssize_t = min(side, height - row * side)
            for at in range(4 * width):
                sums[at] = highs[at] = 0
            for y in range(row * side, row * side + rows):
                new: cython.p_const_uchar = cython.address(frame[y, 0, 0])
                old: cython.p_const_uchar = cython.address(before[y, 0, 0])
                for at in range(4 * width):
                    step: cython.short = new[at] - old[at]
                    size: cython.short = max(step, -step)
                    sums[at] += step
                    highs[at] = max(highs[at], size)
            for column in range(shifts.shape[1]):
                stop: cython.Py_ssize_t = min((column + 1) * side, width)
                peak: cython.int = 0
                shift: cython.int = 0
                for channel in range(4):
                    totals[channel] = 0
                for x in range(column * side, stop):
                    for channel in range(4):
                        totals[channel] += sums[4 * x + channel]
                        peak = max(peak, highs[4 * x + channel])
                for channel in range(4):
                    shift = max(shift, max(totals[channel], -totals[channel]))
                area: cython.float = rows * (stop - column * side)
                shifts[row, column], peaks[row, column] = shift / area, peak


def measure_slips(
    frame: cython.const[cython.uchar][:, :, ::1],
    before: cython.const[cython.uchar][:, :, ::1],
    side: cython.Py_ssize_t,
    wanted: cython.const[cython.uchar][:, ::1],
    slips: cython.float[:, ::1],
) -> None:
    """For each `wanted` block, about what share of its change in green a small shift explains.

    As in Lucas and Kanade's optical flow, a shift changes each pixel in proportion to its slope.
    """
    # Across and down: the sums of slope times change, and of the slope's square.
    products = cython.declare(cython.int[2])
    squares = cython.declare(cython.int[2])
    height, width = frame.shape[0], frame.shape[1]
    with cython.nogil:
        for row in range(slips.shape[0]):
            for column in range(slips.shape[1]):
                slips[row, column] = 0
                if not wanted[row, column]:
                    continue
                energy: cython.int = 1
                products[0], products[1], squares[0], squares[1] = 0, 0, 1, 1
                for y in range(max(row * side, 1), min((row + 1) * side, height - 1)):
                    for x in range(max(column * side, 1), min((column + 1) * side, width - 1)):
                        step: cython.int = frame[y, x, 1] - before[y, x, 1]
                        energy += step * step
                        for down in range(2):
                            across = 1 - down
                            slope: cython.int = (
                                frame[y + down, x + across, 1]
                                - frame[y - down, x - across, 1]
                                + before[y + down, x + across, 1]
                                - before[y - down, x - across, 1]
                            )
                            products[down] += slope * step
                            squares[down] += slope * slope
                for down in range(2):
                    product: cython.double = products[down]
                    slips[row, column] += product * product / squares[down] / energy


# Five bits of each colour, and whether alpha is 0, under a half, over a half or 255.
# The kinds of alpha have a cell each as well.
COLOR_CELLS = (4 << 15) + 4


def mark_new_colors(
    frame: cython.const[cython.uint][:, ::1],
    rows: cython.const[cython.uchar][::1],
    side: cython.Py_ssize_t,
    seen: cython.uchar[::1],
    tiles: cython.uchar[:, ::1],
) -> None:
    """In the marked `rows`, mark each tile that has a colour from a cell not `seen` so far.

    The mark is 2 if its kind of alpha is new too, and otherwise 1.
    """
    with cython.nogil:
        for y in range(frame.shape[0]):
            for x in range(frame.shape[1] if rows[y] else 0):
                color: cython.uint = frame[y, x]
                alpha: cython.uint = color >> 24
                cell: cython.uint = color >> 3 & 0x1F | color >> 6 & 0x3E0 | color >> 9 & 0x7C00
                cell |= cython.cast(cython.uint, (alpha > 0) + (alpha > 127) + (alpha == 255)) << 15
                if not seen[cell]:
                    kind: cython.uint = (4 << 15) + (cell >> 15)
                    tiles[y // side, x // side] = max(tiles[y // side, x // side], 2 - seen[kind])
                    seen[cell] = seen[kind] = 1
