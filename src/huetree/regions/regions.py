"""One partition of an image, and what can be made of it."""

from __future__ import annotations

import io
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from huetree.core.arrays import blocks, look_up
from huetree.core.region_properties import (
    brightness_ranks,
    region_errors,
    region_moments,
    region_places,
)
from huetree.formats.color.depth import white_of
from huetree.formats.masks import both
from huetree.formats.picture import Picture, Tags
from huetree.formats.writing import Target, choose_format, encode_pixels, save_picture, write_to
from huetree.regions.bands import Bands
from huetree.regions.features import Features
from huetree.regions.preview import preview

# Yellow stands out on most pictures.
BOUNDARY_COLOR = (255, 255, 0, 255)
ROWS_PER_STEP = 1 << 14


@dataclass(frozen=True, eq=False)
class Regions:
    """The regions of one cut of a `Hierarchy`. `np.asarray` gives the mean-colour picture.

    Attributes:
        labels: `(H, W)` int32, from 1 to `count`, and 0 where masked. Read-only.
        count: the number of regions.
        sigma: the root mean square difference between a value and its region's mean, in the
            hierarchy's space.

    >>> import huetree as ht
    >>> regions = ht.segment([[0, 2, 90, 92]]).cut(2)
    >>> regions.labels.tolist(), regions.to_array().tolist(), round(regions.sigma, 6)
    ([[1, 1, 2, 2]], [[1, 1, 91, 91]], 1.0)
    """

    labels: NDArray[np.int32] = field(repr=False)
    count: int
    sigma: float
    _bands: Bands = field(repr=False)

    def __post_init__(self) -> None:
        self.labels.flags.writeable = False

    @property
    def tags(self) -> Tags:
        """The image's metadata, which goes into saved files."""
        return self._bands.picture.tags

    @property
    def format(self) -> str:
        """The format that holds the mean-colour picture whole: "png" if it can, or else "tiff"."""
        picture, tags = self._bands.picture, self.tags
        is_plain = picture.is_grey_or_rgb and picture.pixels.dtype in (bool, "uint8", "uint16")
        is_data = picture.white or picture.mask is not None or tags.geo or tags.spacing
        return "png" if is_plain and not is_data else "tiff"

    @cached_property
    def ranks(self) -> NDArray[np.int32]:
        """`(H, W)`: the rank of each pixel's region by mean brightness, from 1 for the darkest."""
        moments = Features.of(self._bands).moments(self.labels, self.count)
        ranks = look_up(brightness_ranks(moments, self._bands.light_bands), self.labels)
        ranks.flags.writeable = False
        return ranks

    def to_array(self) -> NDArray[Any]:
        """Each region in its mean colour, in the image's shape and type.

        Masked pixels keep their values, and opaque ones stay opaque.
        """
        picture = self.as_picture()
        if picture.channel_axis == 2:
            return picture.pixels
        return np.moveaxis(picture.pixels, 2, picture.channel_axis)

    def as_picture(self) -> Picture:
        """The mean colours with all that the source says of its values, as `load` gives it."""
        picture = self._bands.picture
        pixels, band = np.atleast_3d(picture.pixels), picture.alpha_band
        opaque = None if band is None else white_of(picture, self._bands.mask)
        painted = look_up(_as_type(self._moments[:, 1:], pixels.dtype), self.labels)
        for block in blocks(pixels.shape):
            masked = self.labels[block] == 0
            if masked.any():
                np.copyto(painted[block], pixels[block], where=masked[..., None])
            if opaque and self._bands.alpha_masks:
                alpha = pixels[block][..., band]
                np.copyto(painted[block][..., band], alpha, where=alpha == opaque)
        return replace(picture, pixels=painted.reshape(picture.pixels.shape))

    def boundaries(self) -> NDArray[np.bool_]:
        """`(H, W)`: true where the pixel to the right or below has another label."""
        found = np.zeros(self.labels.shape, bool)
        found[:, :-1] = self.labels[:, :-1] != self.labels[:, 1:]
        found[:-1] |= self.labels[:-1] != self.labels[1:]
        return found

    def overlay(self) -> NDArray[np.uint8]:
        """The boundaries in yellow over the image, as `(H, W, 3)` or `(H, W, 4)` sRGB."""
        shown = np.array(preview(self._bands), order="C")
        channels = shown.shape[2]
        shown.reshape(-1, channels)[np.flatnonzero(self.boundaries())] = BOUNDARY_COLOR[:channels]
        return shown

    def table(self) -> dict[str, NDArray[Any]]:
        """Columns with one row a region, as `pandas.DataFrame` takes them.

        They are `label`, `area`, `mean_0` and so on for each of the image's channels, `spread`
        (the region's own sigma), `centroid_row`, `centroid_column`, and the box `top`, `left`,
        `bottom`, `right`, whose last two are one past the region, as in a slice.
        """
        values = self._bands.values
        area = self._moments[1:, 0].astype(np.int64)
        errors = region_errors(values, self.labels, self.count)
        rows, columns, *box = region_places(self.labels, self.count).T
        return {
            "label": np.arange(1, self.count + 1),
            "area": area,
            **{f"mean_{band}": mean.copy() for band, mean in enumerate(self._moments[1:, 1:].T)},
            "spread": self._bands.unit * np.sqrt(errors / (area * values.shape[2])),
            "centroid_row": rows / area,
            "centroid_column": columns / area,
            **dict(zip(("top", "left", "bottom", "right"), box, strict=True)),
        }

    def save(self, target: Target, format: str | None = None) -> None:
        """Write the mean-colour picture. Floats and many bands need TIFF."""
        picture, format = self.as_picture(), choose_format(target, format)
        if format == "tiff" and not self._bands.alpha_masks:
            # If it were marked as alpha, GDAL would take a band's zeros for no data.
            picture = replace(picture, all_bands=True)
        save_picture(target, picture, format)

    def save_overlay(self, target: Target, format: str | None = None) -> None:
        """Write the boundaries over the image."""
        picture = self._bands.picture
        mask = picture.mask
        if self._bands.alpha_masks and picture.marked_alpha:
            mask = both(mask, picture.pixels[..., picture.marked_alpha] > 0)
        save_picture(target, Picture(self.overlay(), self.tags.without_values, mask=mask), format)

    def save_labels(self, target: Target, format: str | None = None) -> None:
        """Write the labels as a grey PNG (up to 65,535 regions) or a 32-bit TIFF.

        In a TIFF of a map or of a masked image, 0 is the no-data value.
        """
        tags, mask = self.tags.without_values, self._bands.mask
        if tags.geo or self.tags.no_data is not None or not mask.all():
            tags = replace(tags, no_data=0)
        save_picture(target, Picture(self.labels, tags, mask=mask), label_format(target, format))

    def save_table(self, target: Target) -> None:
        """Write `table()` as CSV."""
        write_to(target, encode_csv(self.table()))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("the picture of regions is painted anew each time: allow a copy")
        return np.asarray(self.to_array(), dtype)

    def _repr_png_(self) -> bytes:
        shown = preview(self._bands)
        means = _as_type(region_moments(shown, self.labels, self.count)[:, 1:], shown.dtype)
        painted = np.where(self.labels[..., None] > 0, look_up(means, self.labels), shown)
        return encode_pixels(painted, Tags(), "png", effort="fast")

    @cached_property
    def _moments(self) -> NDArray[np.float64]:
        return region_moments(np.atleast_3d(self._bands.picture.pixels), self.labels, self.count)


def label_format(target: Target | None, format: str | None = None) -> str:
    """The format of a label image: only these two give back the numbers as one grey channel."""
    format = choose_format(target, format)
    if format not in ("png", "tiff"):
        raise ValueError(f"{format.upper()} would not keep labels as numbers: use PNG or TIFF")
    return format


def encode_csv(columns: dict[str, NDArray[Any]]) -> bytes:
    """Columns of numbers under their names."""
    line = ",".join("%d" if values.dtype.kind == "i" else "%.9g" for values in columns.values())
    file = io.StringIO()
    print(*columns, sep=",", file=file)
    for start in range(0, len(next(iter(columns.values()))), ROWS_PER_STEP):
        parts = (values[start : start + ROWS_PER_STEP].tolist() for values in columns.values())
        file.writelines(line % row + "\n" for row in zip(*parts, strict=True))
    return file.getvalue().encode()


def _as_type(means: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    if dtype.kind == "f":
        return means.astype(dtype)
    # The greatest 64-bit integers round up to a float that is out of their range.
    top = 1 if dtype.kind == "b" else np.nextafter(np.iinfo(dtype).max + 1.0, 0)
    rounded: NDArray[np.float64] = np.minimum(np.rint(means), top)
    return rounded.astype(dtype)
