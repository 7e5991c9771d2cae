"""Generated pictures for the palette tests, and naive colour arithmetic to judge results by."""

import numpy as np
from hypothesis import strategies as st
from skimage import data
from skimage.color import rgb2lab


def photo(step=4):
    return np.ascontiguousarray(data.astronaut()[::step, ::step])


def noise(shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def ramp(height=64, width=256):
    return np.tile(np.linspace(0, 255, width).round().astype(np.uint8), (height, 1))


def soft_disc(size=96):
    """A photo that is opaque in the middle, fades out, and hides noise where it is transparent."""
    y, x = np.mgrid[:size, :size] - size / 2
    alpha = ((0.45 * size - np.hypot(x, y)) * 20).clip(0, 255).astype(np.uint8)
    color = np.where(alpha[..., None] > 0, photo()[:size, :size], noise((size, size, 3)))
    return np.dstack([color, alpha])


@st.composite
def small_images(draw, channels=(1, 2, 3, 4)):
    """Up to 24×24 pixels of few or many values, spread wide or close together."""
    shape = draw(st.integers(1, 24)), draw(st.integers(1, 24)), draw(st.sampled_from(channels))
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    values = draw(
        st.sampled_from([(0, 255), (0, 1, 2), (0, 90, 254, 255), range(250, 256), range(256)])
    )
    return random.choice(np.array(values, np.uint8), shape)


def as_rgba(pixels):
    """Any pixels as RGBA, with nothing hidden under alpha 0."""
    pixels = np.atleast_3d(np.asarray(pixels))
    rgba = np.full((*pixels.shape[:2], 4), 255, np.uint8)
    rgba[..., :3] = pixels[..., : 3 if pixels.shape[2] > 2 else 1]
    if pixels.shape[2] in (2, 4):
        rgba[..., 3] = pixels[..., -1]
    return rgba * (rgba[..., 3:] > 0)


def distinct(pixels):
    return np.unique(as_rgba(pixels).reshape(-1, 4), axis=0)


def over(pixels, background):
    rgba = as_rgba(pixels).astype(float)
    return rgba[..., :3] * rgba[..., 3:] / 255 + background * (1 - rgba[..., 3:] / 255)


def light(colors):
    values = np.asarray(colors) / 255
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def in_space(colors, space):
    """`(N, 3)` colours in `space`, with lightness from 0 to 255."""
    if space == "rgb":
        return np.asarray(colors, float)
    if space == "lab":
        return 2.55 * rgb2lab(np.asarray(colors) / 255)
    cones = [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
    opponents = [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
    return 255 * np.cbrt(light(colors) @ np.transpose(cones)) @ np.transpose(opponents)


def squared_distances(points, entries):
    return ((np.asarray(points, float)[:, None] - np.asarray(entries, float)) ** 2).sum(axis=2)


def squared_error(image, result):
    return float(((as_rgba(image).astype(float) - as_rgba(result)) ** 2).sum())
