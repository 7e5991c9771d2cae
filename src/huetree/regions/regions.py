"""One partition of an image, and what can be made of it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from huetree.core.arrays import as_plane, look_up
from huetree.core.checks import check_used
from huetree.core.region_properties import brightness_ranks, region_moments
from huetree.formats.masks import both
from huetree.formats.picture import Picture, Tags
from huetree.formats.svg import is_svg
from huetree.formats.volumes.writing import label_format, raster_format, save_raster
from huetree.formats.writing import Target, encode_pixels, write_to
from huetree.regions.bands import Bands
from huetree.regions.features import Features
from huetree.regions.pictures import (
    find_boundaries,
    mean_colors,
    paint_means,
    preview,
    with_boundaries,
)
from huetree.regions.tables import Columns, adjacency_table, encode_csv, region_table
from huetree.vector.style import Outlines, Shapes, Style

if TYPE_CHECKING:
    from huetree.regions.polygons import RegionPolygons


@dataclass(frozen=True, eq=False)
class Regions:
    """The regions of one cut of a `Hierarchy`. `np.asarray` gives the mean-colour picture.

    Attributes:
        count: the number of regions.
        sigma: the root mean square difference between a value and its region's mean, in the
            hierarchy's space.

    >>> import huetree as ht
    >>> regions = ht.segment([[0, 2, 90, 92]]).cut(2)
    >>> regions.labels.tolist(), regions.to_array().tolist(), round(regions.sigma, 6)
    ([[1, 1, 2, 2]], [[1, 1, 91, 91]], 1.0)
    """

    # From 1 to `count`. Nothing outside sees this array, so nothing can change it.
    _labels: NDArray[np.int32] = field(repr=False)
    count: int
    sigma: float
    _bands: Bands = field(repr=False)
    # That of the hierarchy.
    _connectivity: int | str | None = field(repr=False)
    # What each label from 0 is called outside, if not by its own number.
    _numbers: NDArray[np.int32] | None = field(default=None, repr=False)

    @cached_property
    def labels(self) -> NDArray[np.int32]:
        """int32, one for each pixel, voxel or node: from 1 to `count`, and 0 where masked.

        This is a copy that you may write to. No other method sees the change.
        """
        return self._numbered(self._labels)

    @property
    def tags(self) -> Tags:
        """The image's metadata, which goes into saved files."""
        return self._bands.picture.tags

    @property
    def format(self) -> str:
        """The format that holds the mean-colour picture whole: "png", "tiff" or "nii.gz"."""
        picture, tags = self._bands.picture, self.tags
        if tags.affine:
            return "nii.gz"
        is_plain = picture.is_grey_or_rgb and picture.pixels.dtype in (bool, "uint8", "uint16")
        is_data = picture.white or picture.mask is not None or tags.geo or tags.spacing
        return "png" if is_plain and not is_data and self._labels.ndim == 2 else "tiff"

    @cached_property
    def ranks(self) -> NDArray[np.int32]:
        """Like `labels`, but numbered by mean brightness, from 1 for the darkest region."""
        moments = Features.of(self._bands).moments(self._labels, self.count)
        return look_up(brightness_ranks(moments, self._bands.light_bands), self._labels)

    @property
    def thresholds(self) -> NDArray[np.float64] | None:
        """For classes of one band, the `count - 1` values that lie halfway between them.

        So `labels == np.digitize(image, thresholds) + 1`. None if no thresholds give these labels.
        """
        is_renumbered = self._numbers is not None and self._numbers[-1] != self.count
        if self._bands.values.shape[-1] > 1 or is_renumbered:
            return None
        from huetree.regions.clusters.thresholds import thresholds_between

        band = np.atleast_3d(self._bands.picture.pixels)[..., 0]
        return thresholds_between(band, self._labels, self.count)

    def to_array(self) -> NDArray[Any]:
        """Each region in its mean colour, in the image's shape and type.

        Masked pixels keep their values, and opaque ones stay opaque.
        """
        picture = self._painted()
        pixels = picture.pixels.reshape(*self._labels.shape, *picture.pixels.shape[2:])
        return pixels if picture.pixels.ndim == 2 else np.moveaxis(pixels, -1, picture.channel_axis)

    def as_picture(self) -> Picture:
        """The mean colours with all that the source says of its values, as `load` gives it."""
        self._bands.require_plane("single picture")
        return self._painted()

    def boundaries(self) -> NDArray[np.bool_]:
        """True where the next pixel along any axis has another label."""
        self._bands.require_grid("boundaries")
        return find_boundaries(self._labels, self._labels.ndim)

    def overlay(self) -> NDArray[np.uint8]:
        """The boundaries in yellow over the image, as sRGB with 3 or 4 channels last.

        Each plane of a volume shows the boundaries that lie within it.
        """
        return with_boundaries(preview(self._bands), self._labels)

    def table(self) -> Columns:
        """Columns with one row a region, as `pandas.DataFrame` takes them.

        They are `label`, `area`, `mean_0` and so on for each of the image's channels, `spread`
        (the region's own sigma), `centroid_row`, `centroid_column`, and the box `top`, `left`,
        `bottom`, `right`, whose last two are one past the region, as in a slice.

        A volume adds `centroid_plane`, `front` and `back`, and a graph has no places. These count
        pixels. A spacing adds `real_area` or `volume`, and `centroid_x` and so on, in its unit.
        """
        labels = self._numbered(np.arange(1, self.count + 1))
        return {"label": labels, **region_table(self._bands, self._labels, self._moments)}

    def adjacency(self) -> Columns:
        """Columns with one row for each pair of regions that touch.

        `source` is the lower label and `target` the higher. `length` is that of their border: the
        pixel faces that they share, in the spacing's unit, or in a graph the number of edges.
        `contrast` is the Euclidean distance between their means, in the hierarchy's space.

        >>> import huetree as ht
        >>> edges = ht.segment([[0, 9], [0, 9]]).cut(2).adjacency()
        >>> {name: column.tolist() for name, column in edges.items()}
        {'source': [1], 'target': [2], 'length': [2.0], 'contrast': [9.0]}
        """
        layout = self._bands.layout(self._connectivity)
        columns = adjacency_table(self._bands, self._labels, self.count, layout)
        return columns | {end: self._numbered(columns[end]) for end in ("source", "target")}

    def polygons(self) -> RegionPolygons:
        """Each region as a Shapely geometry in the map's coordinates, with its row of the table.

        This needs the extra `geo`. The result's `save` writes GeoPackage or GeoJSON.

        >>> import huetree as ht
        >>> ht.segment([[0, 9, 9], [0, 9, 9]]).cut(2).polygons()[1].bounds
        (1.0, 0.0, 3.0, 2.0)
        """
        from huetree.regions.polygons import region_polygons

        self._bands.require_plane("polygons")
        return region_polygons(self._labels, self.table(), self.tags)

    def to_svg(
        self,
        *,
        outlines: Outlines = "curves",
        shapes: Shapes = "stacked",
        outline_tolerance: float | None = None,
    ) -> str:
        """A group for each region, in its mean colour. The options are those of `Poster.to_svg`."""
        from huetree.vector.label_svg import regions_svg

        if self._labels.ndim != 2:
            raise ValueError("only the regions of a 2-D image can be SVG: save their labels")
        style = Style(outlines, shapes, outline_tolerance).checked()
        numbers = self._numbered(np.arange(self.count + 1))
        means = mean_colors(preview(self._bands), self._labels, self.count)
        return regions_svg(self._labels, numbers, means, self.tags, style)

    def save(self, target: Target, format: str | None = None, **style: Any) -> None:
        """Write the mean-colour picture. Floats, many bands and volumes need more than PNG.

        SVG takes the options of `to_svg`.
        """
        if is_svg(target, format):
            return write_to(target, self.to_svg(**style).encode(), self.tags)
        check_used(style, (), "only SVG has outlines")
        picture, format = self._painted(), self._format_of(target, format)
        if format == "tiff" and not self._bands.alpha_masks and self._labels.ndim == 2:
            # If it were marked as alpha, GDAL would take a band's zeros for no data.
            picture = replace(picture, all_bands=True)
        self._save(target, picture, format)

    def save_overlay(self, target: Target, format: str | None = None) -> None:
        """Write the boundaries over the image."""
        picture, axes = self._bands.picture, self._labels.ndim
        mask = picture.mask
        if self._bands.alpha_masks and picture.marked_alpha:
            mask = both(mask, picture.pixels[..., picture.marked_alpha] > 0)
        shown, tags = as_plane(self.overlay(), axes), self.tags.without_values
        self._save(target, Picture(shown, tags, mask=mask, channel_axis=axes), format)

    def save_labels(self, target: Target, format: str | None = None) -> None:
        """Write the labels as grey PNG (up to 65,535 regions), or in 32 bits in other formats.

        Those are TIFF, `.npy`, NIfTI and Zarr. In a TIFF of a map or of a masked image, 0 is the
        no-data value.
        """
        tags, mask = self.tags.without_values, self._bands.flattened.mask
        if tags.geo or self.tags.no_data is not None or not mask.all():
            tags = replace(tags, no_data=0)
        labels = self._labels if self._numbers is None else self._numbered(self._labels)
        format = label_format(target, self._format_of(target, format))
        self._save(target, Picture(as_plane(labels, labels.ndim), tags, mask=mask), format)

    def save_table(self, target: Target) -> None:
        """Write `table()` as CSV."""
        write_to(target, encode_csv(self.table()), self.tags)

    def save_adjacency(self, target: Target) -> None:
        """Write `adjacency()` as CSV."""
        write_to(target, encode_csv(self.adjacency()), self.tags)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("the picture of regions is painted anew each time: allow a copy")
        return np.asarray(self.to_array(), dtype)

    def _repr_png_(self) -> bytes | None:
        if self._labels.ndim == 1:
            return None
        shown, labels = preview(self._bands), self._labels
        means = mean_colors(shown, labels, self.count)
        if labels.ndim == 3:
            shown, labels = shown[len(labels) // 2], labels[len(labels) // 2]
        painted = np.where(labels[..., None] > 0, look_up(means, labels), shown)
        return encode_pixels(painted, Tags(), "png", effort="fast")

    def _painted(self) -> Picture:
        return paint_means(self._bands, self._labels, self._moments)

    def _numbered(self, labels: NDArray[Any]) -> NDArray[Any]:
        return labels.copy() if self._numbers is None else look_up(self._numbers, labels)

    def _format_of(self, target: Target, format: str | None) -> str:
        return raster_format(target, format, "png" if self._labels.ndim == 2 else self.format)

    def _save(self, target: Target, picture: Picture, format: str | None) -> None:
        self._bands.require_grid("picture")
        save_raster(target, picture, self._labels.shape, self._format_of(target, format))

    @cached_property
    def _moments(self) -> NDArray[np.float64]:
        values = self._bands.picture.pixels.reshape(*self._labels.shape, -1)
        return region_moments(values, self._labels, self.count, self._bands.weights)
