"""Gamut mapping: what to mix in place of each colour, from the light of a palette's entries.

White and black become the palette's own. A colour out of reach keeps its hue before its lightness.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from huetree.core.color import LUMINANCE, linear_table
from huetree.kernels.palettes.dithers.gamut_mapping import project
from huetree.kernels.palettes.dithers.mixing import NODE_SPACING
from huetree.palettes.dithers.greys import Greys

# Luminance and two colour differences.
_AXES = np.array([LUMINANCE, (1, 0, 0) - LUMINANCE, (0, 0, 1) - LUMINANCE])
# What luminance, chroma and hue weigh: where the palette has the hue, and where it has not.
KEEPING_HUE, GIVING_UP_HUE = (1.0, 1.0, 16.0), (3.0, 1.0, 1.5)
# A vivid colour is also tried with these shares of its light, for palettes whose inks are dark. The
# loss of saturation, to the fourth power, weighs so much beside the squared loss of lightness.
DIMMINGS, SATURATION_WEIGHT = (1, 0.45, 0.2, 0.1), 1.4
# Hues are the same up to the first of these angles, and not from the second on. A colour is far out
# of reach by these shares of its chroma.
SAME_HUE, FAR_OUT = (10, 30), (0.1, 0.4)
# It has the hue in so far as keeping that leaves this share of the saturation to be had without.
SATURATION_SHARES, LEAST_SATURATION = (0.4, 0.8), 0.05
# A pure colour that lands within so much light of an entry takes it, and so gets no stray dots.
ALL_BUT_AN_INK = 0.01


def reachable_colors(colors: NDArray[np.uint8]) -> NDArray[np.float32]:
    """A cube of mixes of `(K, 4)` colours in linear light, every `NODE_SPACING` sRGB values."""
    return _reachable(colors.tobytes())


@lru_cache(maxsize=4)
def _reachable(table: bytes) -> NDArray[np.float32]:
    colors, light = np.frombuffer(table, np.uint8).reshape(-1, 4), linear_table(256).astype(float)
    steps, entries = light[::NODE_SPACING], light[colors[:, :3]]
    nodes = np.stack(np.meshgrid(steps, steps, steps, indexing="ij"), axis=-1)
    greys = Greys.of(colors)
    wanted, corners, ends = nodes.reshape(-1, 3), entries @ _AXES.T, entries[greys.ends]
    saturation, hues = np.ptp(wanted, axis=1), wanted @ _AXES[1:].T
    hues[saturation == 0] = 1, 0  # for a grey, any direction will do
    hues /= np.hypot(*hues.T)[:, None]
    # A palette without a white and a black still has its range of luminance.
    extremes = np.outer([corners[:, 0].min(), corners[:, 0].max()], np.ones(3))
    black, white = ends if len(ends) else extremes
    wanted = _adapted(wanted, black, white, greys.is_ink_on_paper) @ _AXES.T
    mixes = _nearest_mixes(corners, wanted, hues, GIVING_UP_HUE)
    if len(ends):
        wanted, hues = _towards_inks(corners, wanted, hues, mixes)
        kept = _dimmed_mixes(corners, wanted, hues)
        gain = _saturation(kept, hues) / np.maximum(_saturation(mixes, hues), LEAST_SATURATION)
        trust = np.interp(gain, SATURATION_SHARES, (0, 1)) * (saturation > 0)
        mixes += trust[:, None] * (kept - mixes)
    cube = np.zeros((*nodes.shape[:3], 4), np.float32)
    cube[..., :3] = (mixes @ np.linalg.inv(_AXES).T).reshape(nodes.shape)
    if len(ends):
        cube[0, 0, 0, :3], cube[-1, -1, -1, :3] = ends
    last = len(cube) - 1
    for primary in cube[::last, ::last, ::last]:
        gaps = np.linalg.norm(primary[..., None, :3] - entries, axis=-1)
        is_ink = gaps.min(axis=-1) < ALL_BUT_AN_INK
        primary[is_ink, :3] = entries[gaps.argmin(axis=-1)[is_ink]]
    return cube


def _adapted(
    light: NDArray[np.float64], black: NDArray[np.float64], white: NDArray[np.float64], evenly: bool
) -> NDArray[np.float64]:
    """Bend the ends of the range to `black` and `white`, and as little of the rest as can be.

    On a panel the eye takes the paper for white, so all greys scale `evenly`, and pale ones show.
    """
    for end, own, nearness in ((0, black, 1 - light.max(axis=1)), (1, white, light.min(axis=1))):
        # With a higher power, some greys would come out in the wrong order.
        power = 1 if evenly else 1 / max(abs(float(own @ LUMINANCE) - end), 0.01)
        light = light + nearness[:, None] ** power * (own - end)
    return light


def _towards_inks(
    corners: NDArray[np.float64],
    wanted: NDArray[np.float64],
    hues: NDArray[np.float64],
    mixes: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Turn colours far out of reach to the hue of a vivid entry nearby: yellow takes yellow ink."""
    chromas = np.hypot(*corners[:, 1:].T)
    inks = corners[:, 1:] / np.maximum(chromas, 1e-9)[:, None]
    # Of the entries of about the same hue, the most vivid draws most.
    pulls = np.interp(hues @ inks.T, np.cos(np.radians(SAME_HUE[::-1])), (0, 1)) * chromas
    best, size = pulls.argmax(axis=1), np.hypot(*wanted[:, 1:].T)
    missing = np.linalg.norm(wanted - mixes, axis=1) / (size + 1e-9)
    shares = pulls.max(axis=1) / (chromas[best] + 1e-9) * np.interp(missing, FAR_OUT, (0, 1))
    hues = hues + shares[:, None] * (inks[best] - hues)
    hues /= np.hypot(*hues.T)[:, None]
    return np.column_stack([wanted[:, 0], size[:, None] * hues]), hues


def _dimmed_mixes(
    corners: NDArray[np.float64], wanted: NDArray[np.float64], hues: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Mixes of the same hue, which are darker where that keeps far more of the saturation."""
    mixes = np.stack(
        [_nearest_mixes(corners, wanted * share, hues, KEEPING_HUE) for share in DIMMINGS]
    )
    darker = 1 - np.cbrt(DIMMINGS)[:, None]
    paler = np.maximum(_saturation(wanted, hues) - _saturation(mixes, hues), 0)
    # A soft choice of the least cost, so that gradients get no steps.
    shares = (darker**2 + SATURATION_WEIGHT * (paler**4 - paler.min(axis=0) ** 4) + 1e-9) ** -6
    return np.asarray((shares[..., None] * mixes).sum(axis=0) / shares.sum(axis=0)[:, None])


def _saturation(points: NDArray[np.float64], hues: NDArray[np.float64]) -> NDArray[np.float64]:
    """The chroma along `hues`, as a share of the brightest channel."""
    brightest = (points @ np.linalg.inv(_AXES).T).max(axis=-1)
    return np.asarray((points[..., 1:] * hues).sum(axis=-1) / np.maximum(brightest, 1e-6))


def _nearest_mixes(
    corners: NDArray[np.float64],
    wanted: NDArray[np.float64],
    hues: NDArray[np.float64],
    weights: tuple[float, float, float],
) -> NDArray[np.float64]:
    """Each point's nearest mix, measured along luminance, along its hue and across that."""
    frames = np.zeros((len(wanted), 3, 3))
    frames[:, 0, 0], frames[:, 1, 1:], frames[:, 2, 1:] = 1, hues, hues[:, ::-1] * (-1, 1)
    offsets = np.empty_like(wanted)
    project(corners, wanted, frames * np.array(weights)[:, None], np.empty_like(corners), offsets)
    return np.asarray(wanted + np.einsum("nij,ni->nj", frames, offsets / weights))
