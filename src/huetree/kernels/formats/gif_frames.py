# cython: infer_types=True
"""Drawing a GIF frame on its screen."""

import cython
from cython.cimports.libc.string import memcpy


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def draw_row(
    indices: cython.p_const_uchar,
    count: cython.Py_ssize_t,
    colors: cython.p_const_uchar,
    skipped: cython.int,
    channels: cython.Py_ssize_t,
    pixels: cython.p_uchar,
) -> cython.void:
    for x in range(count):
        if indices[x] != skipped:
            memcpy(pixels + x * channels, colors + 4 * indices[x], channels)


def draw(
    indices: cython.const[cython.uchar][::1],
    width: cython.Py_ssize_t,
    left: cython.Py_ssize_t,
    rows: cython.const[cython.int][::1],
    colors: cython.const[cython.uchar][:, ::1],
    skipped: cython.int,
    canvas: cython.uchar[:, :, ::1],
) -> None:
    """Paint runs of `width` indices on the `rows` of an RGB or RGBA canvas, from column `left`.

    `colors` is `(256, 4)`. The index `skipped` and all that falls off the canvas are not drawn.
    """
    visible = min(width, canvas.shape[1] - left)
    table = cython.address(colors[0, 0])
    with cython.nogil:
        for stored in range(rows.shape[0]):
            count = min(visible, indices.shape[0] - stored * width)
            if count <= 0 or rows[stored] >= canvas.shape[0]:
                continue
            run = cython.address(indices[stored * width])
            pixels = cython.address(canvas[rows[stored], left, 0])
            # A constant size turns each copy into plain moves.
            if canvas.shape[2] == 3:
                draw_row(run, count, table, skipped, 3, pixels)
            else:
                draw_row(run, count, table, skipped, 4, pixels)
