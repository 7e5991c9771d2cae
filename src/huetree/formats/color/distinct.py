"""Pictures of few colours as indices and a palette, exactly."""

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spans
from huetree.kernels.core.distinct_rows import number_rows

# A photo shows that it has too many colours within one step.
PIXELS_PER_STEP = 1 << 14
# Which stored channel gives each of red, green, blue and alpha, by the number of channels.
AS_COLOR = {1: [0, 0, 0], 2: [0, 0, 0, 1], 3: [0, 1, 2], 4: [0, 1, 2, 3]}


def distinct_colors(
    pixels: NDArray[np.uint8], limit: int
) -> tuple[NDArray[np.uint16], NDArray[np.uint8]] | None:
    """Indices and their `(K, 3)` or `(K, 4)` colours in reading order, or None above `limit`."""
    pixels = np.ascontiguousarray(np.atleast_3d(pixels))
    flat = pixels.reshape(-1, pixels.shape[2])
    indices = np.empty(len(flat), np.uint16)
    colors = np.empty((limit + PIXELS_PER_STEP, flat.shape[1]), np.uint8)
    table, count = np.zeros(2 << len(colors).bit_length(), np.int32), 0
    for span in spans(len(flat), PIXELS_PER_STEP):
        numbers = np.empty(span.stop - span.start, np.int32)
        count = number_rows(flat[span], table, colors, count, numbers)
        if count > limit:
            return None
        indices[span] = numbers - 1
    palette = np.ascontiguousarray(colors[:count, AS_COLOR[flat.shape[1]]])
    return indices.reshape(pixels.shape[:2]), palette


def with_alpha(colors: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """`(K, 3)` or `(K, 4)` colours as `(K, 4)`."""
    rgba = np.full((len(colors), 4), 255, np.uint8)
    rgba[:, : colors.shape[1]] = colors
    return rgba


def without_needless_alpha(colors: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return colors[:, :3] if (colors[:, 3:] == 255).all() else colors
