"""A picture of bounded size that stands for any number of frames."""

import math
import random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.kernels.animation.changes import COLOR_CELLS, mark_new_colors

SIDE = 16
MOST_TILES, TILES_IN_EXCERPT = 2048, 32
# The odds of a tile that is unchanged, or flat in the first frame, and of one with a new colour.
DULL_ODDS, NOVEL_ODDS = 0.03, 60


class Mosaic:
    """A reservoir of square tiles. Each draws a random key, and the lowest keys stay."""

    def __init__(self, weights: NDArray[np.uint16] | None) -> None:
        self._frame_weights = weights
        self._keys = np.empty(0)
        self._tiles = np.empty((MOST_TILES, SIDE, SIDE), np.uint32)
        self._weights = np.empty((MOST_TILES, SIDE, SIDE), np.uint16)
        self._seen = np.zeros(COLOR_CELLS, np.uint8)
        self._probes: NDArray[np.uint32] | None = None
        # NumPy's generators take long to import.
        self._random = random.Random(0)

    def add(self, frame: NDArray[np.uint32], changed_rows: NDArray[np.bool_]) -> None:
        height, width = frame.shape
        if (weights := self._frame_weights) is not None and weights.shape != frame.shape:
            raise ValueError(f"`weights` has shape {weights.shape}, not {frame.shape}")
        news = np.zeros((-(-height // SIDE), -(-width // SIDE)), np.uint8)
        mark_new_colors(frame, changed_rows.view(np.uint8), SIDE, self._seen, news)
        draws = np.frombuffer(self._random.randbytes(4 * news.size), "<u4")
        keys: NDArray[Any] = 1.0 + draws.reshape(news.shape)
        # A few pixels of each tile tell whether it is dull.
        probes = frame[:: SIDE // 4, :: SIDE // 4]
        is_lively = probes != (np.roll(probes, 1, axis=1) if self._probes is None else self._probes)
        self._probes = probes
        for axis in range(2):
            is_lively = np.logical_or.reduceat(is_lively, np.arange(0, probes.shape[axis], 4), axis)
        keys[~is_lively] /= DULL_ODDS
        keys[news > 0] /= NOVEL_ODDS if len(self._keys) else 1
        keys[news > 1] = 0  # A fit must know of each kind of alpha.
        keys, held = np.append(self._keys, keys), len(self._keys)
        bar = np.partition(keys, MOST_TILES)[MOST_TILES] if len(keys) > MOST_TILES else np.inf
        stays = keys < bar
        new = np.flatnonzero(stays[held:])
        # New tiles take the places of those that go, and then the empty ones.
        slots = np.append(np.flatnonzero(~stays[:held]), np.arange(held, stays.sum()))
        rows, columns = np.divmod(new, news.shape[1])
        # A tile at the edge is moved in, or in a tiny frame repeats it.
        ys = (np.minimum(SIDE * rows, height - SIDE)[:, None] + np.arange(SIDE)) % height
        xs = (np.minimum(SIDE * columns, width - SIDE)[:, None] + np.arange(SIDE)) % width
        places = ys[:, :, None] * width + xs[:, None]
        self._keys = keys[: stays.sum()]
        self._keys[slots], self._tiles[slots] = keys[held + new], frame.take(places)
        if weights is not None:
            self._weights[slots] = weights.take(places)

    def picture(self) -> tuple[NDArray[np.uint32], NDArray[np.uint16] | None]:
        """The tiles side by side, and their weights."""
        count = len(self._keys)
        across = math.gcd(count, 32)

        def laid_out(tiles: NDArray[Any]) -> NDArray[Any]:
            rows = tiles[:count].reshape(-1, across, SIDE, SIDE)
            return rows.swapaxes(1, 2).reshape(-1, across * SIDE)

        weights = None if self._frame_weights is None else laid_out(self._weights)
        return laid_out(self._tiles), weights

    def excerpt(self) -> NDArray[np.uint32]:
        """A few of the tiles, one below the other."""
        count = len(self._keys)
        return self._tiles[: count : -(-count // TILES_IN_EXCERPT)].reshape(-1, SIDE).copy()
