# build: avx2
"""How two pictures differ to the eye, at one scale."""

import cython
from cython.cimports.huetree.kernels.core.color_spaces import linear_to_oklab
from cython.cimports.libc.math import fabsf
from cython.cimports.libc.string import memset

MARGIN = cython.declare(cython.const[cython.int], 6)
NEGLIGIBLE = cython.declare(cython.const[cython.float], 1e-16)


def to_light(
    pixels: cython.const[cython.uchar][:, :, :],
    background: cython.int,
    linear: cython.const[cython.float][::1],
    planes: cython.float[:, :, :],
) -> None:
    """Fill three planes with the linear light of grey or RGB pixels, laid over a grey level."""
    y: cython.Py_ssize_t
    x: cython.Py_ssize_t
    plane: cython.Py_ssize_t
    channels: cython.Py_ssize_t = pixels.shape[2]
    with cython.nogil:
        for y in range(pixels.shape[0]):
            for plane in range(3):
                channel: cython.Py_ssize_t = plane if channels > 2 else 0
                for x in range(pixels.shape[1]):
                    value: cython.uint = pixels[y, x, channel]
                    if channels % 2 == 0:
                        alpha: cython.uint = pixels[y, x, channels - 1]
                        value = (value * alpha + background * (255 - alpha) + 127) // 255
                    planes[plane, y, x] = linear[value]


def halve(planes: cython.const[cython.float][:, :, :], out: cython.float[:, :, :]) -> None:
    """Fill `out` with the means of two by two pixels. An odd edge is repeated."""
    plane: cython.Py_ssize_t
    y: cython.Py_ssize_t
    x: cython.Py_ssize_t
    with cython.nogil:
        for plane in range(out.shape[0]):
            for y in range(out.shape[1]):
                below: cython.Py_ssize_t = min(2 * y + 1, planes.shape[1] - 1)
                for x in range(out.shape[2]):
                    right: cython.Py_ssize_t = min(2 * x + 1, planes.shape[2] - 1)
                    upper = planes[plane, 2 * y, 2 * x] + planes[plane, 2 * y, right]
                    lower = planes[plane, below, 2 * x] + planes[plane, below, right]
                    out[plane, y, x] = (upper + lower) / 4


def to_oklab(planes: cython.float[:, :, ::1]) -> None:
    """Turn three contiguous planes of linear light into Oklab, in place."""
    with cython.nogil:
        linear_to_oklab(
            cython.address(planes[0, 0, 0]),
            cython.address(planes[1, 0, 0]),
            cython.address(planes[2, 0, 0]),
            planes.shape[1] * planes.shape[2],
        )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def window(
    values: cython.p_const_float, step: cython.Py_ssize_t, squared: cython.bint
) -> cython.float:
    """The mean of seven values, or of their squares, under a bell of σ = 1.4."""
    a, b, c, d = values[0], values[step], values[2 * step], values[3 * step]
    e, f, g = values[4 * step], values[5 * step], values[6 * step]
    if squared:
        a, b, c, d, e, f, g = a * a, b * b, c * c, d * d, e * e, f * f, g * g
    unit: cython.float = 1.0 / 63.0
    return (17 * d + 14 * (c + e) + 7 * (b + f) + 2 * (a + g)) * unit


def differences(
    total: cython.const[cython.float][:, ::1],
    difference: cython.const[cython.float][:, ::1],
    floor: cython.float,
    sums: cython.double[:, ::1],
) -> cython.float:
    """Add up two differences, in the 7 by 7 window round each pixel that has a whole one.

    `total` and `difference` are a plane of the result plus and minus that of the original, at most
    262 wide. The rows of `sums` are changed structure (the difference's share of all variance
    above `floor`) and shifted mean. Its columns take their first and fourth powers. Return the
    largest shift.
    """
    # Arrays on the stack overlap nothing, so every loop over x vectorises.
    columns = cython.declare(cython.float[264][4])
    totals = cython.declare(cython.float[256][5])
    found = cython.declare(cython.float[2])
    y: cython.Py_ssize_t
    x: cython.Py_ssize_t
    kind: cython.Py_ssize_t
    stride: cython.Py_ssize_t = total.shape[1]
    zero: cython.float = 0
    worst: cython.float = 0
    with cython.nogil:
        memset(totals, 0, cython.sizeof(totals))
        for y in range(total.shape[0] - MARGIN):
            both: cython.p_const_float = cython.address(total[y, 0])
            change: cython.p_const_float = cython.address(difference[y, 0])
            for x in range(stride):
                columns[0][x] = window(both + x, stride, False)
                columns[1][x] = window(both + x, stride, True)
                columns[2][x] = window(change + x, stride, False)
                columns[3][x] = window(change + x, stride, True)
            for x in range(stride - MARGIN):
                level, shift = window(columns[0] + x, 1, False), window(columns[2] + x, 1, False)
                spread = max(window(columns[1] + x, 1, False) - level * level, zero)
                noise = max(window(columns[3] + x, 1, False) - shift * shift, zero)
                found[0], found[1] = noise / (spread + noise + floor), fabsf(shift)
                for kind in range(2):
                    # Fourth powers of tiny values would underflow, which is slow.
                    square = found[kind] * found[kind] + NEGLIGIBLE
                    totals[2 * kind][x] += found[kind]
                    totals[2 * kind + 1][x] += square * square
                totals[4][x] = max(totals[4][x], found[1])
        for x in range(stride - MARGIN):
            for kind in range(4):
                sums[kind // 2, kind % 2] += totals[kind][x]
            worst = max(worst, totals[4][x])
    return worst
