# cython: infer_types=True
"""Resampling in linear light.

A sample is four floats: red, green and blue times alpha, and alpha.
"""

import cython
from cython.cimports.libc.math import sqrtf
from cython.cimports.libc.string import memset

# A transparent pixel weighs this little, so that its colour lasts where nothing visible is near.
FAINT = cython.declare(cython.const[cython.float], 1e-6)
# So many values are filtered at a time, which keeps their sums in registers.
RUN = cython.declare(cython.const[cython.int], 32)
SHORTEST_LINE = RUN
# Cython would widen plain numbers to doubles.
FULL = cython.declare(cython.const[cython.float], 255.0)
ONE = cython.declare(cython.const[cython.float], 1.0)
ZERO = cython.declare(cython.const[cython.float], 0.0)
HALF = cython.declare(cython.const[cython.float], 0.5)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def add_row(
    row: cython.p_const_uchar,
    width: cython.Py_ssize_t,
    channels: cython.int,
    block: cython.Py_ssize_t,
    share: cython.float,
    light: cython.p_const_float,
    sample: cython.p_float,
) -> cython.void:
    """Add a `share` of the mean of each `block` of pixels to its sample."""
    green_at, blue_at = (1, 2) if channels > 2 else (0, 0)
    whole: cython.float = share / block
    start: cython.Py_ssize_t = 0
    while start < width:
        stop = min(start + block, width)
        red = green = blue = total = ZERO
        for x in range(start, stop):
            pixel: cython.p_const_uchar = row + x * channels
            alpha: cython.float = (
                ONE if channels % 2 else pixel[channels - 1] * (ONE / FULL) + FAINT
            )
            red += alpha * light[pixel[0]]
            green += alpha * light[pixel[green_at]]
            blue += alpha * light[pixel[blue_at]]
            total += alpha
        weight: cython.float = whole if stop - start == block else share / (stop - start)
        sample[0] += weight * red
        sample[1] += weight * green
        sample[2] += weight * blue
        sample[3] += weight * total
        start, sample = stop, sample + 4


def average_blocks(
    pixels: cython.const[cython.uchar][:, :, ::1],
    light: cython.const[cython.float][::1],
    left: cython.Py_ssize_t,
    block_height: cython.Py_ssize_t,
    block_width: cython.Py_ssize_t,
    samples: cython.float[:, :, ::1],
) -> None:
    """Fill `samples` with the means of blocks of pixels, from the column `left` on.

    `light` has the light of each value.
    """
    channels: cython.int = pixels.shape[2]
    width = min(samples.shape[1] * block_width, pixels.shape[1] - left)
    table: cython.p_const_float = cython.address(light[0])
    with cython.nogil:
        for y in range(samples.shape[0]):
            line: cython.p_float = cython.address(samples[y, 0, 0])
            memset(line, 0, samples.strides[0])
            top = y * block_height
            rows = min(block_height, pixels.shape[0] - top)
            for number in range(top, top + rows):
                row: cython.p_const_uchar = cython.address(pixels[number, left, 0])
                # With constants, the compiler makes a shorter loop for the commonest cases.
                if channels == 3 and block_width == 1:
                    add_row(row, width, 3, 1, ONE / rows, table, line)
                elif channels == 3:
                    add_row(row, width, 3, block_width, ONE / rows, table, line)
                else:
                    add_row(row, width, channels, block_width, ONE / rows, table, line)


def filter_lines(
    lines: cython.const[cython.float][:, ::1],
    taps: cython.const[cython.int][:, ::1],
    weights: cython.const[cython.float][:, ::1],
    nearest: cython.const[cython.int][:, ::1],
    filtered: cython.float[:, ::1],
) -> None:
    """Fill each line of `filtered` with the sum of the lines that its `taps` name, by `weights`.

    No value leaves the range of those in its `nearest` lines, so edges do not ring. A line has at
    least `SHORTEST_LINE` values.
    """
    total = cython.declare(cython.float[32])
    least = cython.declare(cython.float[32])
    most = cython.declare(cython.float[32])
    line: cython.p_const_float
    at: cython.Py_ssize_t
    with cython.nogil:
        for number in range(filtered.shape[0]):
            for run in range((lines.shape[1] + RUN - 1) // RUN):
                start = min(run * RUN, lines.shape[1] - RUN)
                line = cython.address(lines[nearest[number, 0], start])
                for at in range(RUN):
                    total[at], least[at], most[at] = 0, line[at], line[at]
                for near in range(nearest[number, 0] + 1, nearest[number, 1] + 1):
                    line = cython.address(lines[near, start])
                    for at in range(RUN):
                        least[at], most[at] = min(least[at], line[at]), max(most[at], line[at])
                for tap in range(taps.shape[1]):
                    line = cython.address(lines[taps[number, tap], start])
                    weight: cython.float = weights[number, tap]
                    for at in range(RUN):
                        total[at] += weight * line[at]
                for at in range(RUN):
                    filtered[number, start + at] = min(max(total[at], least[at]), most[at])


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
                    opacity: cython.float = min(alpha, ONE) * FULL + HALF
                    pixels[y, x, channels - 1] = cython.cast(cython.uchar, opacity)
