# build: avx2
# cython: infer_types=True
"""The parts of SSIMULACRA2 at one scale: linear light, halving, XYB and the maps of error."""

import cython
from cython.cimports.huetree.kernels.core.color_spaces import linear_to_xyb
from cython.cimports.libc.math import fabsf

RADIUS = 5
REACH = cython.declare(cython.const[cython.int], 5)
# Fourth powers of tiny values would underflow, which is slow.
NEGLIGIBLE = cython.declare(cython.const[cython.float], 1e-16)
# Variance below this masks nothing.
FLOOR = cython.declare(cython.const[cython.float], 0.0009)
ZERO = cython.declare(cython.const[cython.float], 0.0)
HALF = cython.declare(cython.const[cython.float], 0.5)
ONE = cython.declare(cython.const[cython.float], 1.0)


def to_light(
    pixels: cython.const[cython.uchar][:, :, ::1],
    background: cython.int,
    linear: cython.const[cython.float][::1],
    planes: cython.float[:, :, :],
) -> None:
    """Fill three planes with the linear light of grey or RGB pixels, laid over a grey level.

    The rows of `planes` are contiguous.
    """
    channels = pixels.shape[2]
    with cython.nogil:
        for y in range(pixels.shape[0]):
            for plane in range(3):
                channel: cython.Py_ssize_t = plane if channels > 2 else 0
                row = cython.address(planes[plane, y, 0])
                for x in range(pixels.shape[1]):
                    value: cython.uint = pixels[y, x, channel]
                    if channels % 2 == 0:
                        alpha: cython.uint = pixels[y, x, channels - 1]
                        value = (value * alpha + background * (255 - alpha) + 127) // 255
                    row[x] = linear[value]


def halve(planes: cython.const[cython.float][:, :, :], out: cython.float[:, :, :]) -> None:
    """Fill `out` with the means of two by two pixels. An odd edge is repeated.

    The rows of both are contiguous.
    """
    pairs = planes.shape[2] // 2
    with cython.nogil:
        for plane in range(out.shape[0]):
            for y in range(out.shape[1]):
                below = min(2 * y + 1, planes.shape[1] - 1)
                upper: cython.p_const_float = cython.address(planes[plane, 2 * y, 0])
                lower: cython.p_const_float = cython.address(planes[plane, below, 0])
                row = cython.address(out[plane, y, 0])
                for x in range(pairs):
                    row[x] = (
                        upper[2 * x] + upper[2 * x + 1] + (lower[2 * x] + lower[2 * x + 1])
                    ) / 4
                if pairs < out.shape[2]:
                    row[pairs] = (upper[2 * pairs] + lower[2 * pairs]) / 2


def to_xyb(planes: cython.float[:, :, ::1]) -> None:
    """Turn three planes of linear light into Y, X and B in place, with SSIMULACRA2's offsets."""
    count = planes.shape[1] * planes.shape[2]
    y, x = cython.address(planes[0, 0, 0]), cython.address(planes[1, 0, 0])
    b = cython.address(planes[2, 0, 0])
    offsets = cython.declare(cython.float[3], [0.01, 0.42, 0.55])
    with cython.nogil:
        linear_to_xyb(y, x, b, count)
        for at in range(count):
            y[at], x[at], b[at] = y[at] + offsets[0], x[at] + offsets[1], b[at] + offsets[2]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def blurred(
    values: cython.p_const_float,
    step: cython.Py_ssize_t,
    squared: cython.bint,
    bell: cython.p_const_float,
) -> cython.float:
    """The mean under the `bell` of the values from here on, or of their squares."""
    total: cython.float = 0
    for tap in range(2 * REACH + 1):
        value = values[tap * step]
        total += bell[tap] * (value * value if squared else value)
    return total


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def fourth_power(value: cython.float) -> cython.float:
    square = value * value + NEGLIGIBLE
    return square * square


def add_errors(
    total: cython.const[cython.float][:, ::1],
    change: cython.const[cython.float][:, ::1],
    gaussian: cython.const[cython.float][::1],
    sums: cython.double[:, ::1],
) -> cython.float:
    """Add up the errors of a tile at most 256 wide, which has a margin of `RADIUS`.

    `total` and `change` are a plane of the result plus and minus that of the original, which keeps
    small variances exact. The columns of `sums` are 1 − SSIM, added edges and lost edges, and its
    rows their first and fourth powers. Return the largest shift of the local mean.
    """
    # Arrays on the stack overlap nothing, so every loop over x vectorises.
    columns = cython.declare(cython.float[272][4])
    totals = cython.declare(cython.float[256][7])
    bell = cython.declare(cython.float[11])
    errors = cython.declare(cython.float[3])
    stride = total.shape[1]
    width = stride - 2 * REACH
    worst: cython.float = 0
    with cython.nogil:
        for tap in range(2 * REACH + 1):
            bell[tap] = gaussian[tap]
        for kind in range(7):
            for x in range(width):
                totals[kind][x] = 0
        for y in range(total.shape[0] - 2 * REACH):
            both: cython.p_const_float = cython.address(total[y, 0])
            apart: cython.p_const_float = cython.address(change[y, 0])
            for x in range(stride):
                columns[0][x] = blurred(both + x, stride, False, bell)
                columns[1][x] = blurred(both + x, stride, True, bell)
            for x in range(stride):
                columns[2][x] = blurred(apart + x, stride, False, bell)
                columns[3][x] = blurred(apart + x, stride, True, bell)
            both, apart = both + REACH * stride + REACH, apart + REACH * stride + REACH
            for x in range(width):
                level = blurred(columns[0] + x, 1, False, bell)
                shift = blurred(columns[2] + x, 1, False, bell)
                spread = max(blurred(columns[1] + x, 1, False, bell) - level * level, ZERO)
                noise = max(blurred(columns[3] + x, 1, False, bell) - shift * shift, ZERO)
                structure = noise / (HALF * (spread + noise) + FLOOR)
                errors[0] = structure + shift * shift * (ONE - structure)
                detail: cython.float = both[x] - level
                added: cython.float = apart[x] - shift
                edge_before, edge_after = HALF * fabsf(detail - added), HALF * fabsf(detail + added)
                growth = (edge_after - edge_before) / (ONE + edge_before)
                errors[1], errors[2] = max(growth, ZERO), max(-growth, ZERO)
                for kind in range(3):
                    totals[kind][x] += errors[kind]
                    totals[3 + kind][x] += fourth_power(errors[kind])
                totals[6][x] = max(totals[6][x], fabsf(shift))
        for x in range(width):
            for kind in range(6):
                sums[kind // 3, kind % 3] += totals[kind][x]
            worst = max(worst, totals[6][x])
    return worst
