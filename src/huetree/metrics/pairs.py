"""An original and a result, brought to terms on which they can be compared."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import Block, blocks
from huetree.core.threads import spread
from huetree.formats.color.depth import white_of
from huetree.formats.color.profiles import means_srgb, to_srgb
from huetree.formats.inputs import ImageSource, load
from huetree.formats.masks import both
from huetree.formats.picture import Picture

Pixels = NDArray[Any]

# Filters and networks overshoot 0 and 1, and their results are still on that scale.
OVERSHOOT = 1.0


@dataclass(frozen=True, eq=False)
class Pair:
    """Two pictures of one size, and the pixels that have data in both."""

    original: Picture
    result: Picture
    mask: NDArray[np.bool_] | None

    @cached_property
    def whites(self) -> tuple[float | None, float | None]:
        """The white of each, if it has one. Without, it is on the scale of the other."""
        return self._white(self.original, self.result), self._white(self.result, self.original)

    def mean(self, total: Callable[[Pixels, Pixels], float]) -> float:
        """The mean over the pixels, of `total` on `(N, C)` pixels of both."""
        pictures = self.original, self.result

        def add_up(block: Block) -> tuple[float, int]:
            parts = [each.pixels[block].reshape(-1, each.channels) for each in pictures]
            gaps = [np.isnan(part) for part in parts if part.dtype.kind == "f"]
            if self.mask is not None:
                gaps.append(~self.mask[block].reshape(-1, 1))
            if any(gap.any() for gap in gaps):
                parts = [part[~np.hstack(gaps).any(axis=1)] for part in parts]
            return total(*parts), len(parts[0])

        totals, counts = zip(*spread(add_up, blocks(pictures[0].pixels.shape), None), strict=True)
        return math.fsum(totals) / sum(counts) if any(counts) else math.nan

    def _white(self, picture: Picture, other: Picture) -> float | None:
        white = white_of(picture, self.mask, OVERSHOOT)
        if white or picture.pixels.dtype.kind != "f" or other.pixels.dtype.kind != "u":
            return white
        # A few stray values do not change the scale. The means tell which of the two is nearer.
        own, others = (
            Pair(each, each, self.mask).mean(lambda part, _: float(part.sum(dtype=float)))
            / each.channels
            for each in (picture, other)
        )
        return 1.0 if abs(own) * math.sqrt(white_of(other) or math.inf) < others else None


def load_pair(original: ImageSource, result: ImageSource) -> Pair:
    other = load(result, channel_axis="last")
    # Regions know where the array that they came from had its bands.
    is_bare = [isinstance(each, np.ndarray | list) for each in (original, result)]
    moved = is_bare[0] and other.channel_axis != 2 and np.ndim(original) == 3  # type: ignore[arg-type]
    one = load(original, channel_axis=other.channel_axis if moved else "last")
    if is_bare[1] and one.channel_axis != 2 and other.pixels.shape[:2] != one.pixels.shape[:2]:
        other = load(result, channel_axis=one.channel_axis if other.channels > 1 else "last")
    comparable = one.channels == other.channels or max(one.channels, other.channels) <= 4
    if one.pixels.shape[:2] != other.pixels.shape[:2] or not comparable:
        raise ValueError(
            f"the shapes {one.pixels.shape} and {other.pixels.shape} differ: "
            "compare a result with its own original"
        )
    mask = both(one.mask, other.mask)
    if one.channels == other.channels and one.has_alpha != other.has_alpha:
        one, other = (replace(each, all_bands=True) for each in (one, other))
    # A bare array does not say what its values mean, so they are taken to mean the same.
    if one.tags.colors != other.tags.colors and not any(is_bare):
        one, other = (each if means_srgb(each.tags) else to_srgb(each) for each in (one, other))
    if _is_opaque(one, mask) and _is_opaque(other, mask):
        one, other = (
            replace(each, pixels=each.pixels[..., :-1], all_bands=True) if each.has_alpha else each
            for each in (one, other)
        )
    return Pair(one, other, mask)


def _is_opaque(picture: Picture, mask: NDArray[np.bool_] | None) -> bool:
    if not picture.has_alpha:
        return True
    alpha = picture.pixels[..., -1] if mask is None else picture.pixels[..., -1][mask]
    return not alpha.size or bool(alpha.min() == white_of(picture, mask, OVERSHOOT))
