"""Gamut mapping: what to mix in place of each colour, from the light of a palette's entries.

White and black become the palette's own. A colour out of reach keeps its hue before its lightness.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from huetree.core.color import linear_table
from huetree.kernels.palettes.dithers.gamut_mapping import project
from huetree.kernels.palettes.dithers.mixing import NODE_SPACING
from huetree.palettes.dithers.greys import Greys

_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
# Luminance and two colour differences.
_AXES = np.array([_LUMINANCE, (1, 0, 0) - _LUMINANCE, (0, 0, 1) - _LUMINANCE])
# What luminance, chroma and hue weigh: where the palette has the hue, and where it has not.
KEEPING_HUE, GIVING_UP_HUE = (1.0, 1.0, 16.0), (3.0, 1.0, 1.5)
# To keep its hue, a fully saturated colour lets its luminance weigh only so much of that.
VIVID_LUMINANCE = 0.2
# It has the hue in so far as keeping that leaves this share of the chroma to be had without.
CHROMA_SHARES = (0.4, 0.8)
# And that chroma must be this share of what was asked for, or else it is not worth the lightness.
LEAST_CHROMA = (0.01, 0.04)


def reachable_colors(colors: NDArray[np.uint8]) -> NDArray[np.float32]:
    """A cube of mixes of `(K, 4)` colours in linear light, every `NODE_SPACING` sRGB values."""
    return _reachable(colors.tobytes())


@lru_cache(maxsize=4)
def _reachable(table: bytes) -> NDArray[np.float32]:
    colors, light = np.frombuffer(table, np.uint8).reshape(-1, 4), linear_table(256).astype(float)
    steps, entries = light[::NODE_SPACING], light[colors[:, :3]]
    nodes = np.stack(np.meshgrid(steps, steps, steps, indexing="ij"), axis=-1)
    wanted, corners, ends = nodes.reshape(-1, 3), entries @ _AXES.T, entries[Greys.of(colors).ends]
    saturation, hues = np.ptp(wanted, axis=1), wanted @ _AXES[1:].T
    hues[saturation == 0] = 1, 0  # for a grey, any direction will do
    hues /= np.hypot(*hues.T)[:, None]
    # A palette without a white and a black still has its range of luminance.
    extremes = np.outer([corners[:, 0].min(), corners[:, 0].max()], np.ones(3))
    wanted = _adapted(wanted, *(ends if len(ends) else extremes)) @ _AXES.T
    mixes = _nearest_mixes(corners, wanted, hues, np.array([GIVING_UP_HUE]))
    if len(ends):
        weights = np.tile(KEEPING_HUE, (len(wanted), 1))
        weights[:, 0] *= VIVID_LUMINANCE ** np.sqrt(saturation)
        kept = _nearest_mixes(corners, wanted, hues, weights)
        chromas = [np.maximum((each[:, 1:] * hues).sum(axis=1), 1e-9) for each in (kept, mixes)]
        trust = np.interp(chromas[0] / chromas[1], CHROMA_SHARES, (0, 1))
        trust *= np.interp(chromas[0] / (saturation + 1e-9), LEAST_CHROMA, (0, 1)) * (
            saturation > 0
        )
        mixes += trust[:, None] * (kept - mixes)
    cube = np.zeros((*nodes.shape[:3], 4), np.float32)
    cube[..., :3] = (mixes @ np.linalg.inv(_AXES).T).reshape(nodes.shape)
    if len(ends):
        cube[0, 0, 0, :3], cube[-1, -1, -1, :3] = ends
    return cube


def _adapted(
    light: NDArray[np.float64], black: NDArray[np.float64], white: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Bend the ends of the range to `black` and `white`, and as little of the rest as can be."""
    for end, own, nearness in ((0, black, 1 - light.max(axis=1)), (1, white, light.min(axis=1))):
        # With a higher power, some greys would come out in the wrong order.
        power = 1 / max(abs(float(own @ _LUMINANCE) - end), 0.01)
        light = light + nearness[:, None] ** power * (own - end)
    return light


def _nearest_mixes(
    corners: NDArray[np.float64],
    wanted: NDArray[np.float64],
    hues: NDArray[np.float64],
    weights: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Each point's nearest mix, measured along luminance, along its hue and across that."""
    frames = np.zeros((len(wanted), 3, 3))
    frames[:, 0, 0], frames[:, 1, 1:], frames[:, 2, 1:] = 1, hues, hues[:, ::-1] * (-1, 1)
    offsets = np.empty_like(wanted)
    project(corners, wanted, frames * weights[..., None], np.empty_like(corners), offsets)
    return np.asarray(wanted + np.einsum("nij,ni->nj", frames, offsets / weights))
