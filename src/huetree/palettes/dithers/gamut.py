"""The colours that a palette can reach by mixing its entries' light."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from huetree.core.color import linear_table
from huetree.kernels.palettes.dithers.gamut_mapping import project

# Luminance and two colour differences. Luminance counts triple, so hue gives way before it does.
_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
_AXES = np.array([3 * _LUMINANCE, (1, 0, 0) - _LUMINANCE, (0, 0, 1) - _LUMINANCE])
NODE_SPACING = 15


def reachable_colors(colors: NDArray[np.uint8]) -> NDArray[np.float32]:
    """A cube over every 15th sRGB value, of the nearest mix of `(K, 3)` colours in linear light."""
    return _reachable(colors.tobytes())


@lru_cache(maxsize=4)
def _reachable(colors: bytes) -> NDArray[np.float32]:
    light = linear_table(256).astype(np.float64)
    corners = _transformed(light[np.frombuffer(colors, np.uint8).reshape(-1, 3)], _AXES)
    steps = light[::NODE_SPACING]
    nodes = np.stack(np.meshgrid(steps, steps, steps, indexing="ij"), axis=-1)
    points = _transformed(nodes.reshape(-1, 3), _AXES)
    project(corners, points)
    cube = np.zeros((*nodes.shape[:3], 4), np.float32)
    cube[..., :3] = _transformed(points, np.linalg.inv(_AXES)).reshape(nodes.shape)
    return cube


def _transformed(points: NDArray[np.float64], matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.ascontiguousarray(points @ matrix.T)
