"""A picture made ready for the poster's kernels, with its edges and its noise."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.color import Space
from huetree.core.threads import spans, spread
from huetree.formats.color.distinct import AS_COLOR, distinct_colors
from huetree.kernels.posters.unmixing import measure_contrast
from huetree.palettes.dithers import Nearest
from huetree.palettes.remap_buffers import RemapBuffers

PIXELS_PER_TASK = 1 << 18
# About so many pixels stand for a larger picture.
SAMPLES = 1 << 16
# A ripple is at most this high. Anything higher is drawn.
RIPPLE = 20
# The highest faint step, and the shares of such steps in a clean picture and in a noisy one.
FAINT, FAINT_SHARES = 12, (0.2, 0.45)


class FramedPicture(NamedTuple):
    """RGBA `pixels` in a frame of one pixel, which spares kernels all tests for the picture's edge.

    Alpha is on or off. `contrast` is each pixel's greatest step to a neighbour, in one channel.
    """

    pixels: NDArray[np.uint8]
    contrast: NDArray[np.uint8]
    threads: int | None

    @classmethod
    def of(cls, rgba: NDArray[np.uint8], threads: int | None) -> "FramedPicture":
        words = np.empty([side + 2 for side in rgba.shape[:2]], np.uint32)
        words[1:-1, 1:-1] = rgba.view(np.uint32)[..., 0]
        words[0], words[-1] = words[1], words[-2]
        words[:, 0], words[:, -1] = words[:, 1], words[:, -2]
        # A picture of one task is done sooner than other threads can start.
        framed, threads = words.view(np.uint8), threads if words.size > PIXELS_PER_TASK else 1
        contrast = np.zeros((len(framed), framed.shape[1] // 4), np.uint8)
        spread(
            lambda rows: measure_contrast(framed, rows.start, contrast[rows]),
            spans(len(framed), PIXELS_PER_TASK // contrast.shape[1]),
            threads,
        )
        return cls(framed.reshape(*contrast.shape, 4), contrast, threads)

    @property
    def is_opaque(self) -> bool:
        return bool(self.pixels[..., 3].all())

    def has_at_most(self, colors: int) -> bool:
        return distinct_colors(self.pixels, colors) is not None

    def nearest(self, colors: NDArray[np.uint8], space: Space) -> NDArray[np.int32]:
        """The framed labels of the pixels' nearest colours."""
        buffers = RemapBuffers.blank(self.pixels, colors, space, self.threads)
        Nearest().remap(buffers)
        return framed_labels(buffers.indices[1:-1, 1:-1], colors)

    def ripple(self) -> float:
        """The noise where the picture varies: the height of small crests, which edges lack."""
        rows = slice(1, -1, min(-(-self.contrast.size // SAMPLES), 16))
        # Fine print has crests too, but without the many faint steps that noise brings.
        steps = self.contrast[rows][self.contrast[rows] > 0]
        faint = np.interp(
            np.count_nonzero(steps <= FAINT) / max(len(steps), 1), FAINT_SHARES, (0, 1)
        )
        if not faint:
            return 0.0
        green = np.where(self.pixels[rows, :, 3] > 0, self.pixels[rows, :, 1], np.int16(-1000))
        left, right = green[:, 2:-2] - green[:, :-4], green[:, 2:-2] - green[:, 4:]
        crests = np.maximum(np.minimum(left, right), -np.maximum(left, right))
        squares = np.square(crests[(crests > 0) & (crests <= RIPPLE)], dtype=np.float32).sum()
        return float(1.5 * faint * np.sqrt(squares / max(np.count_nonzero(left | right), 1)))


def framed_labels(indices: NDArray[Any], colors: NDArray[np.uint8]) -> NDArray[np.int32]:
    """The indices in a frame. The frame and transparent pixels are -1."""
    labels = np.full([side + 2 for side in indices.shape], -1, np.int32)
    labels[1:-1, 1:-1] = indices
    for clear in np.flatnonzero(colors[:, 3] == 0).tolist():
        np.copyto(labels[1:-1, 1:-1], -1, where=indices == clear)
    return labels


def as_rgba(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """A copy of `(H, W, C)` pixels with four channels."""
    rgba = np.full((*pixels.shape[:2], 4), 255, np.uint8)
    for channel, stored in enumerate(AS_COLOR[pixels.shape[2]]):
        rgba[..., channel] = pixels[..., stored]
    return rgba
