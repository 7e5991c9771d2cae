# cython: infer_types=True
"""Resampling in linear light. A sample is four floats: red, green and blue times alpha, and alpha.

A grey picture uses the first and the last.
"""

import cython
from cython.cimports.libc.math import sqrtf

# A transparent pixel weighs this little, so that its colour lasts where nothing visible is near.
FAINT = cython.declare(cython.const[cython.float], 1e-6)
# Cython would widen plain numbers to doubles.
FULL = cython.declare(cython.const[cython.float], 255.0)
ONE = cython.declare(cython.const[cython.float], 1.0)
HALF = cython.declare(cython.const[cython.float], 0.5)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def add_row(
    row: cython.p_const_uchar,
    width: cython.Py_ssize_t,
    channels: cython.int,
    light: cython.p_const_float,
    sums: cython.p_float,
) -> cython.void:
    """Add each value of a row to its column's sum, as light that is weighted by alpha."""
    if channels % 2:
        for at in range(width * channels):
            sums[at] += light[row[at]]
        return
    for x in range(width):
        last = (x + 1) * channels - 1
        alpha: cython.float = row[last] * (ONE / FULL) + FAINT
        for at in range(last + 1 - channels, last):
            sums[at] += alpha * light[row[at]]
        sums[last] += alpha


def average_blocks(
    pixels: cython.const[cython.uchar][:, :, ::1],
    light: cython.const[cython.float][::1],
    left: cython.Py_ssize_t,
    block_height: cython.Py_ssize_t,
    block_width: cython.Py_ssize_t,
    sums: cython.float[::1],
    samples: cython.float[:, :, ::1],
) -> None:
    """Fill `samples` with the means of blocks of pixels, from the column `left` on.

    `light` has the light of each value. `sums` is room for one row of pixels.
    """
    channels: cython.int = pixels.shape[2]
    colors: cython.int = 3 if channels > 2 else 1
    width = min(samples.shape[1] * block_width, pixels.shape[1] - left)
    table: cython.p_const_float = cython.address(light[0])
    with cython.nogil:
        for y in range(samples.shape[0]):
            top = y * block_height
            rows = min(block_height, pixels.shape[0] - top)
            for at in range(width * channels):
                sums[at] = 0
            for row in range(top, top + rows):
                first: cython.p_const_uchar = cython.address(pixels[row, left, 0])
                if channels == 4:  # A constant lets the compiler unroll.
                    add_row(first, width, 4, table, cython.address(sums[0]))
                else:
                    add_row(first, width, channels, table, cython.address(sums[0]))
            for x in range(samples.shape[1]):
                start, stop = x * block_width, min((x + 1) * block_width, width)
                share: cython.float = ONE / (rows * (stop - start))
                samples[y, x, 1], samples[y, x, 2], samples[y, x, 3] = 0, 0, 1
                for channel in range(channels):
                    total: cython.float = 0
                    for column in range(start, stop):
                        total += sums[column * channels + channel]
                    samples[y, x, channel if channel < colors else 3] = total * share


def filter_lines(
    lines: cython.const[cython.float][:, ::1],
    taps: cython.const[cython.int][:, ::1],
    weights: cython.const[cython.float][:, ::1],
    nearest: cython.const[cython.int][:, ::1],
    bounds: cython.float[:, ::1],
    filtered: cython.float[:, ::1],
) -> None:
    """Fill each line of `filtered` with the sum of the lines that its `taps` name, by `weights`.

    No value leaves the range of those in its `nearest` lines, so edges do not ring. `bounds` is
    room for two lines.
    """
    length = lines.shape[1]
    least: cython.p_float = cython.address(bounds[0, 0])
    most: cython.p_float = cython.address(bounds[1, 0])
    line: cython.p_const_float
    with cython.nogil:
        for number in range(filtered.shape[0]):
            total: cython.p_float = cython.address(filtered[number, 0])
            line = cython.address(lines[nearest[number, 0], 0])
            for at in range(length):
                total[at], least[at], most[at] = 0, line[at], line[at]
            for near in range(nearest[number, 0] + 1, nearest[number, 1] + 1):
                line = cython.address(lines[near, 0])
                for at in range(length):
                    least[at], most[at] = min(least[at], line[at]), max(most[at], line[at])
            for tap in range(taps.shape[1]):
                line = cython.address(lines[taps[number, tap], 0])
                weight: cython.float = weights[number, tap]
                for at in range(length):
                    total[at] += weight * line[at]
            for at in range(length):
                total[at] = min(max(total[at], least[at]), most[at])


def encode_columns(
    columns: cython.const[cython.float][:, :, ::1],
    values: cython.const[cython.uchar][::1],
    pixels: cython.uchar[:, :, ::1],
) -> None:
    """Fill `(H, W, C)` pixels from `(W, H, 4)` samples. `values` goes by the root of the light."""
    channels = pixels.shape[2]
    last: cython.float = values.shape[0] - 1
    with cython.nogil:
        for x in range(pixels.shape[1]):
            for y in range(pixels.shape[0]):
                alpha: cython.float = columns[x, y, 3]
                for channel in range(3 if channels > 2 else 1):
                    root: cython.float = sqrtf(min(columns[x, y, channel] / alpha, ONE))
                    pixels[y, x, channel] = values[cython.cast(cython.int, root * last + HALF)]
                if channels % 2 == 0:
                    pixels[y, x, channels - 1] = cython.cast(cython.uchar, alpha * FULL + HALF)
