# build: avx2
"""From pixels to packed colours, and on to points whose squared distance is the error.

Lightness runs from 0 to 255 in every space, so that one threshold suits them all.
"""

import cython
from cython.cimports.huetree.kernels.core.color_spaces import linear_to_lab, linear_to_oklab
from cython.cimports.huetree.kernels.palettes.batches import BATCH, LAB, OKLAB, RGB, Batch

SPACE_CODES = {"rgb": RGB, "oklab": OKLAB, "lab": LAB}


def pack(
    pixels: cython.p_const_uchar,
    channels: cython.Py_ssize_t,
    count: cython.Py_ssize_t,
    colors: cython.p_uint,
) -> cython.void:
    """Pack grey, grey with alpha, RGB or RGBA pixels."""
    at: cython.Py_ssize_t
    color: cython.uint
    alpha: cython.uint = 255
    if channels == 1:
        for at in range(count):
            color = pixels[at]
            colors[at] = color | color << 8 | color << 16 | alpha << 24
    elif channels == 2:
        for at in range(count):
            color, alpha = pixels[2 * at], pixels[2 * at + 1]
            colors[at] = color | color << 8 | color << 16 | alpha << 24 if alpha else 0
    elif channels == 3:
        for at in range(count):
            color = pixels[3 * at] | pixels[3 * at + 1] << 8 | pixels[3 * at + 2] << 16
            colors[at] = color | alpha << 24
    else:
        for at in range(count):
            color = pixels[4 * at] | pixels[4 * at + 1] << 8 | pixels[4 * at + 2] << 16
            alpha = pixels[4 * at + 3]
            colors[at] = color | alpha << 24 if alpha else 0


def decode(
    colors: cython.p_const_uint,
    count: cython.Py_ssize_t,
    curve: cython.p_const_float,
    batch: cython.pointer[Batch],
) -> cython.void:
    """Spread packed colours over a batch: channels through `curve`, and 255 less alpha."""
    at: cython.Py_ssize_t
    for at in range(count):
        color: cython.uint = colors[at]
        batch.axis[0][at] = curve[color & 255]
        batch.axis[1][at] = curve[color >> 8 & 255]
        batch.axis[2][at] = curve[color >> 16 & 255]
    for at in range(count):
        batch.axis[3][at] = cython.cast(cython.int, ~colors[at] >> 24)


def to_space(
    batch: cython.pointer[Batch], count: cython.Py_ssize_t, space: cython.int
) -> cython.void:
    """Turn decoded colours into `space`. For RGB they already are; the others take linear light."""
    axis: cython.Py_ssize_t
    at: cython.Py_ssize_t
    if space == RGB:
        return
    scale: cython.float = 255.0 if space == OKLAB else 2.55
    if space == OKLAB:
        linear_to_oklab(batch.axis[0], batch.axis[1], batch.axis[2], count)
    else:
        linear_to_lab(batch.axis[0], batch.axis[1], batch.axis[2], count)
    for axis in range(3):
        for at in range(count):
            batch.axis[axis][at] *= scale


def premultiply(
    batch: cython.pointer[Batch], count: cython.Py_ssize_t, space: cython.int
) -> cython.void:
    """Place colours so that squared distance is the mean of the errors over black and white.

    That mean is the error over middle grey, plus the error of alpha times the distance from
    there to white.
    """
    at: cython.Py_ssize_t
    grey: cython.float = 127.5
    tint: cython.float = grey if space == RGB else 0.0
    to_white: cython.float = grey * 3.0**0.5 if space == RGB else grey
    full: cython.float = 255.0
    for at in range(count):
        clear: cython.float = batch.axis[3][at] / full
        solid: cython.float = (full - batch.axis[3][at]) / full
        batch.axis[0][at] = batch.axis[0][at] * solid + grey * clear
        batch.axis[1][at] = batch.axis[1][at] * solid + tint * clear
        batch.axis[2][at] = batch.axis[2][at] * solid + tint * clear
        batch.axis[3][at] = to_white * clear


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def finish(
    batch: cython.pointer[Batch],
    count: cython.Py_ssize_t,
    space: cython.int,
    points: cython.p_float,
) -> cython.void:
    """Write a decoded batch out as points."""
    at: cython.Py_ssize_t
    axis: cython.Py_ssize_t
    to_space(batch, count, space)
    premultiply(batch, count, space)
    for at in range(count):
        for axis in range(4):
            points[4 * at + axis] = batch.axis[axis][at]


def pack_all(pixels: cython.const[cython.uchar][:, ::1], colors: cython.uint[::1]) -> None:
    with cython.nogil:
        first: cython.p_const_uchar = cython.address(pixels[0, 0])
        pack(first, pixels.shape[1], pixels.shape[0], cython.address(colors[0]))


def place_pixels(
    pixels: cython.const[cython.uchar][:, ::1],
    curve: cython.const[cython.float][::1],
    space: cython.int,
    points: cython.float[:, ::1],
) -> None:
    colors = cython.declare(cython.uint[BATCH])
    batch = cython.declare(Batch)
    block: cython.Py_ssize_t
    with cython.nogil:
        for block in range((pixels.shape[0] + BATCH - 1) // BATCH):
            start: cython.Py_ssize_t = block * BATCH
            count: cython.Py_ssize_t = min(BATCH, pixels.shape[0] - start)
            pack(cython.address(pixels[start, 0]), pixels.shape[1], count, colors)
            decode(colors, count, cython.address(curve[0]), cython.address(batch))
            finish(cython.address(batch), count, space, cython.address(points[start, 0]))


def place_means(
    moments: cython.const[cython.longlong][:, ::1],
    curve: cython.const[cython.float][::1],
    space: cython.int,
    points: cython.float[:, ::1],
) -> None:
    """Fill `points` from rows of weight and RGBA sums. `curve` has 257 values, to interpolate."""
    batch = cython.declare(Batch)
    block: cython.Py_ssize_t
    at: cython.Py_ssize_t
    axis: cython.Py_ssize_t
    with cython.nogil:
        for block in range((moments.shape[0] + BATCH - 1) // BATCH):
            start: cython.Py_ssize_t = block * BATCH
            count: cython.Py_ssize_t = min(BATCH, moments.shape[0] - start)
            for at in range(count):
                weight: cython.longlong = moments[start + at, 0]
                share: cython.double = 1.0 / weight
                for axis in range(3):
                    mean: cython.float = moments[start + at, 1 + axis] * share
                    below: cython.int = cython.cast(cython.int, mean)
                    rise: cython.float = curve[below + 1] - curve[below]
                    batch.axis[axis][at] = curve[below] + rise * (mean - below)
                batch.axis[3][at] = (255 * weight - moments[start + at, 4]) * share
            finish(cython.address(batch), count, space, cython.address(points[start, 0]))
