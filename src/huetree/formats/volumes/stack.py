"""An array of any dimension with named axes, and the picture or volume that it holds."""

import math
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.formats.arrays import (
    BAND_NAMES,
    DEPTH_NAMES,
    SURELY_BANDS,
    ChannelAxis,
    axis_of_bands,
    from_array,
)
from huetree.formats.errors import ImageError
from huetree.formats.picture import Picture, Tags, spacing
from huetree.formats.reading import BANDS_PER_PIXEL


class Volume(NamedTuple):
    """Planes one below the other in one picture, so that all code for values and masks applies.

    The picture's `channel_axis` counts the volume's axes, from 0 to 3.
    """

    picture: Picture
    shape: tuple[int, ...]

    @property
    def pixels(self) -> NDArray[Any]:
        """`(Z, H, W)` or `(Z, H, W, C)`."""
        return self.picture.pixels.reshape(*self.shape, *self.picture.pixels.shape[2:])


class Stack(NamedTuple):
    """Values as a source holds them.

    Attributes:
        names: those of the axes, in lower case, if the source has any.
        steps: the spacing along every axis, in `unit`, if the source states it.
    """

    values: Any
    names: tuple[str, ...] = ()
    tags: Tags = Tags()
    steps: tuple[float, ...] | None = None
    unit: str | None = None

    def arranged(self, channel_axis: ChannelAxis, prefer_volume: bool) -> Picture | Volume:
        """With its bands last. `prefer_volume` settles what the axes' names leave open."""
        values, shape = self.values, self.values.shape
        if values.dtype.kind not in "buif":
            raise TypeError(f"an image holds real numbers, not {values.dtype} values")
        axis = self.band_axis(channel_axis, prefer_volume)
        spatial = [each for each in range(len(shape)) if each != axis]
        tags = self.tags
        if self.steps:
            tags = replace(tags, spacing=spacing([self.steps[at] for at in spatial], self.unit))
        values = np.asanyarray(values, values.dtype.newbyteorder("="))
        values = values if axis is None else np.moveaxis(values, axis, -1)
        picture = from_array(
            values.reshape(-1, *values.shape[len(spatial) - 1 :]), "last", values.size
        )
        picture = replace(
            picture,
            tags=tags,
            channel_axis=len(spatial) if axis is None else axis,
            # A microscope's second or fourth channel is never opacity.
            all_bands="rgb" not in self.names and not BAND_NAMES.isdisjoint(self.names),
        )
        return picture if len(spatial) == 2 else Volume(picture, values.shape[:3])

    def band_axis(self, given: ChannelAxis, prefer_volume: bool) -> int | None:
        """Which axis holds the bands, if any."""
        shape = self.values.shape
        if len(shape) not in (2, 3, 4) or 0 in shape:
            raise ValueError(
                f"an image has 2 axes and a volume 3, plus one for bands, none empty, not {shape}"
            )
        axes, named = len(shape), [at for at, name in enumerate(self.names) if name in BAND_NAMES]
        if given is None and axes < 4:
            return None
        if given not in ("auto", "last", None):
            is_whole = isinstance(given, Integral) and not isinstance(given, bool)
            if not is_whole or axes == 2 or not -axes <= int(given) < axes:
                raise ValueError(f"an array of shape {shape} has no `channel_axis={given!r}`")
            return int(given) % axes
        if given is not None and len(named) == 1:
            return named[0]
        is_volume = prefer_volume or not DEPTH_NAMES.isdisjoint(self.names)
        if axes == 2 or (axes == 3 and is_volume):
            return None
        if given is not None and axes == 4 and prefer_volume and shape[-1] <= SURELY_BANDS:
            return 3
        if axes == 3:
            return axis_of_bands(shape, list(self.names), given)
        raise ValueError(
            f"a volume of shape {shape} has an axis too many: if it holds bands, name it, as with "
            "`channel_axis=-1` for the last"
        )


def check_voxels(shape: tuple[int, ...], max_pixels: int) -> None:
    """Refuse, before it is read, an array that is over the limit wherever its bands are."""
    if min(shape, default=0) < 1:
        raise ImageError("the image has no pixels")
    few = min(shape) if len(shape) > 2 and min(shape) <= BANDS_PER_PIXEL else 1
    if math.prod(shape) > max_pixels * few:
        raise ImageError(
            f"its shape {shape} is over the limit of {max_pixels:,} pixels: raise `max_pixels` if "
            "the file is trusted"
        )
