"""On/off alpha, and palettes that can show an image's transparency."""

import numpy as np
from numpy.typing import NDArray

from huetree.formats.color.distinct import with_alpha
from huetree.palettes.palette import MAX_COLORS, FittedPalette, Palette


def alpha_range(pixels: NDArray[np.uint8]) -> tuple[int, int]:
    """The least and the greatest alpha of `(H, W, C)` pixels."""
    if pixels.shape[2] % 2:
        return 255, 255
    return int(pixels[..., -1].min()), int(pixels[..., -1].max())


def on_or_off(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The pixels with each alpha rounded to 0 or 255."""
    if pixels.shape[2] % 2:
        return pixels
    pixels = pixels.copy()
    pixels[..., -1] = (pixels[..., -1] >> 7) * np.uint8(255)
    return pixels


def is_on_or_off(colors: NDArray[np.uint8]) -> bool:
    """Whether none of the `(K, 4)` colours is partly transparent."""
    return not (colors[:, 3] % 255).any()


def able_to_show(colors: NDArray[np.uint8], least: int, most: int) -> NDArray[np.uint8]:
    """A given `(K, 4)` palette, for alphas from `least` to `most`.

    If it lacks a transparent entry that is needed, it gets one at its end.
    """
    if most == 255 and colors[:, 3].max() < 255:
        raise ValueError("the image has opaque pixels and the palette no opaque colour: add one")
    if least >= (128 if is_on_or_off(colors) else 255) or colors[:, 3].min() == 0:
        return colors
    if len(colors) == MAX_COLORS:
        raise ValueError(
            "the image has transparent pixels: make one entry of the palette #00000000"
        )
    return np.concatenate([colors, np.zeros((1, 4), np.uint8)])


def transparent_to_front(colors: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """`(K, 4)` colours with their first transparent one, or else a new one, at index 0."""
    if colors[:, 3].all():
        return np.insert(colors, 0, 0, axis=0)
    entry = colors[:, 3].argmin()
    return np.insert(np.delete(colors, entry, axis=0), 0, colors[entry], axis=0)


def with_transparent_first(palette: Palette) -> Palette:
    """The same for a palette, which keeps what it was made for."""
    colors = transparent_to_front(with_alpha(palette.colors))
    if isinstance(palette, FittedPalette):
        return FittedPalette(colors, palette.space, palette.dither)
    return Palette(colors, palette.tags)
