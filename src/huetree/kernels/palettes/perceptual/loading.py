# build: avx2
# cython: infer_types=True
"""From packed colours to the optimiser's points, and between a tile's rows and its lanes."""

import cython
from cython.cimports.huetree.kernels.core.color_spaces import linear_to_xyb
from cython.cimports.huetree.kernels.palettes.batches import BATCH, Batch, index
from cython.cimports.huetree.kernels.palettes.conversion import decode
from cython.cimports.huetree.kernels.palettes.perceptual.lanes import (
    FIXED,
    RUN_UP,
    STRIPS,
)
from cython.cimports.libc.string import memcpy

STRIP_COUNT, RUN_UP_STEPS = STRIPS, RUN_UP


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def laid_over(color: cython.uint, background: cython.uint) -> cython.uint:
    """The colour that a viewer shows over a grey level."""
    alpha: cython.uint = color >> 24
    shown: cython.uint = 0
    for channel in range(3):
        mix: cython.uint = (color >> 8 * channel & 255) * alpha + background * (255 - alpha) + 128
        shown |= (mix + (mix >> 8)) >> 8 << 8 * channel
    return shown


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def to_xyb(
    colors: cython.p_const_uint,
    count: cython.Py_ssize_t,
    linear: cython.p_const_float,
    batch: cython.pointer[Batch],
) -> cython.void:
    decode(colors, count, linear, batch)
    linear_to_xyb(batch.axis[0], batch.axis[1], batch.axis[2], count)


def place_colors(
    colors: cython.const[cython.uint][:, ::1],
    linear: cython.const[cython.float][::1],
    scales: cython.const[cython.float][::1],
    points: cython.float[:, :, ::1],
) -> None:
    """Fill `(rows, axes, N)` points. Three axes are Y, X and B, for opaque colours.

    With four, those are means over black and over white, and the fourth is half the difference in
    Y. So squared distance is the mean of the errors over both.
    """
    shown = cython.declare(cython.uint[BATCH])
    dark = cython.declare(Batch)
    light = cython.declare(Batch)
    curve: cython.p_const_float = cython.address(linear[0])
    with cython.nogil:
        for y in range(colors.shape[0]):
            for block in range((colors.shape[1] + BATCH - 1) // BATCH):
                start: cython.Py_ssize_t = block * BATCH
                count: cython.Py_ssize_t = min(BATCH, colors.shape[1] - start)
                given: cython.p_const_uint = cython.address(colors[y, start])
                if points.shape[1] == 3:
                    to_xyb(given, count, curve, cython.address(dark))
                else:
                    for at in range(count):
                        shown[at] = laid_over(given[at], 0)
                    to_xyb(shown, count, curve, cython.address(dark))
                    for at in range(count):
                        shown[at] = laid_over(given[at], 255)
                    to_xyb(shown, count, curve, cython.address(light))
                    for at in range(count):
                        dark.axis[3][at] = (light.axis[0][at] - dark.axis[0][at]) / 2
                    for axis in range(3):
                        for at in range(count):
                            dark.axis[axis][at] = (light.axis[axis][at] + dark.axis[axis][at]) / 2
                for axis in range(points.shape[1]):
                    out = cython.address(points[y, axis, start])
                    scale: cython.float = scales[axis]
                    for at in range(count):
                        out[at] = dark.axis[axis][at] * scale


def load_block_masks(
    coarse: cython.const[cython.float][:, :, :],
    top: cython.Py_ssize_t,
    columns: cython.const[cython.int][::1],
    masks: cython.float[:, :, ::1],
) -> None:
    """Fill `(rows, 3, N)` lanes from block row `top` on. `columns` has their blocks, or -1."""
    with cython.nogil:
        for y in range(masks.shape[0]):
            for axis in range(3):
                for at in range(masks.shape[2]):
                    masks[y, axis, at] = (
                        coarse[top + y, axis, columns[at]] if columns[at] >= 0 else 0
                    )


def load_pixels(
    colors: cython.const[cython.uint][:, ::1],
    fine: cython.const[cython.uchar][:, :],
    anchors: cython.const[index][:, :],
    pins: cython.const[cython.int][:, ::1],
    pinned_entries: cython.const[cython.int][::1],
    free: cython.const[cython.Py_ssize_t][::1],
    row: cython.uint[:, ::1],
    lane_colors: cython.uint[:, ::1],
    masks: cython.float[:, ::1],
    indices: cython.int[:, ::1],
    lists: cython.int[:, ::1],
) -> cython.Py_ssize_t:
    """Put each pixel's colour, mask, first entry and list in lanes. Count the free pixels.

    A pixel is fixed if it lies outside the box `free` (top, bottom, left, right), or if `pins`
    names one of the `pinned_entries`. Any other tries the neighbours of its anchor: list `2 k` for
    an opaque pixel, and `2 k + 1` for a soft one. `row` is `(2, N)` of scratch.
    """
    steps: cython.Py_ssize_t = indices.shape[1] // STRIPS
    width = colors.shape[1]
    count: cython.int = 0
    left: cython.int = free[2]
    # Moving to lanes is done value by value, so all but the colour travels in one word.
    padded, words = cython.address(row[0, 0]), cython.address(row[1, 0])
    is_free: cython.uint = 1 << 8
    unit: cython.float = 1.0 / 255
    x: cython.int
    with cython.nogil:
        for y in range(colors.shape[0]):
            right: cython.int = free[3] if free[0] <= y < free[1] else 0
            row_fine: cython.p_const_uchar = cython.address(fine[y, 0])
            row_anchors: cython.pointer[cython.const[index]] = cython.address(anchors[y, 0])
            row_pins: cython.p_const_int = cython.address(pins[y, 0])
            memcpy(padded, cython.address(colors[y, 0]), 4 * width)
            for x in range(width):
                words[x] = row_anchors[x] << 9 | is_free * ((x >= left) & (x < right)) | row_fine[x]
            for x in range(width):
                if row_pins[x] >= 0:
                    words[x] = pinned_entries[row_pins[x]] << 9 | row_fine[x]
            for x in range(width, steps * STRIPS):
                padded[x], words[x] = padded[width - 1], words[width - 1] >> 9 << 9
            out_colors, out_indices = (
                cython.address(lane_colors[y, 0]),
                cython.address(indices[y, 0]),
            )
            out_masks, out_lists = cython.address(masks[y, 0]), cython.address(lists[y, 0])
            for step in range(steps):
                for strip in range(STRIPS):
                    out_colors[step * STRIPS + strip] = padded[strip * steps + step]
                    out_lists[step * STRIPS + strip] = words[strip * steps + step]
            for at in range(steps * STRIPS):
                out_masks[at], out_indices[at] = (out_lists[at] & 255) * unit, out_lists[at] >> 9
            for at in range(steps * STRIPS):
                word: cython.int = out_lists[at]
                candidates: cython.int = 2 * (word >> 9) + (out_colors[at] >> 24 != 255)
                out_lists[at] = candidates if word & is_free else FIXED
                count += word >> 8 & 1
    return count


def store_indices(
    indices: cython.const[cython.int][:, ::1],
    left: cython.Py_ssize_t,
    out: index[:, :],
    used: cython.uchar[::1],
) -> None:
    """Write rows of lanes back in order, from column `left` on, and mark their entries."""
    steps: cython.Py_ssize_t = indices.shape[1] // STRIPS
    width = out.shape[1]
    with cython.nogil:
        for y in range(out.shape[0]):
            for strip in range(STRIPS):
                first: cython.Py_ssize_t = strip * steps - left
                for step in range(max(-first, 0), min(steps, width - first)):
                    entry: cython.int = indices[y, step * STRIPS + strip]
                    out[y, first + step] = entry
                    if not used[entry]:  # writing each time would make threads fight for the line
                        used[entry] = 1
