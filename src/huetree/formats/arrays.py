"""Arrays as pictures: finding the axis of the bands, in NumPy, xarray and rasterio objects."""

import math
import sys
from numbers import Integral, Real
from typing import Any, Literal, TypeAlias

import numpy as np

from huetree.formats.geo.band_items import band_items
from huetree.formats.geo.labelled import geo_fields, geo_of_labelled
from huetree.formats.masks import both, has_data
from huetree.formats.picture import Picture, Tags

# "auto" refuses a bare array that leaves doubt. "last" serves jobs that cannot misread one.
ChannelAxis: TypeAlias = int | Literal["auto", "last"] | None

# A last axis holds the bands if it is this short, or the shortest and not much longer.
SURELY_BANDS, LIKELY_BANDS = 4, 16
BAND_NAMES = {"band", "bands", "c", "channel", "channels", "rgb", "rgba", "variable", "wavelength"}
ROW_NAMES = {"y", "lat", "latitude", "northing", "row", "rows"}
COLUMN_NAMES = {"x", "lon", "longitude", "easting", "col", "column", "columns"}
DEPTH_NAMES = {"z", "depth", "plane", "slice"}


def is_instance(image: object, module: str, name: str) -> bool:
    """Whether `image` is of a class whose module need not be installed."""
    # Whoever holds such an object has imported the module, so there is no need to.
    # Another thread may be halfway through doing so.
    return isinstance(image, getattr(sys.modules.get(module), name, ()))


def is_dataset(image: object) -> bool:
    """Whether `image` is an open rasterio dataset of any kind."""
    return is_instance(image, "rasterio._io", "DatasetReaderBase")


def from_array(source: Any, channel_axis: ChannelAxis, max_pixels: int) -> Picture:
    """An array-like with its bands last, and what it says of missing data. It is not copied."""
    shape = () if isinstance(source, np.ndarray) else getattr(source, "shape", ())
    _check_size(shape, max_pixels)
    pixels = np.asarray(source)
    check_pixels(pixels, type(source).__name__)
    labelled = is_instance(source, "xarray", "DataArray")
    names = [str(name).lower() for name in source.dims] if labelled else []
    axis = axis_of_bands(pixels.shape, names, channel_axis)

    def bands_last(array: Any) -> Any:
        return array if axis == 2 else np.moveaxis(array, axis, 2)

    # The results of huetree convert to arrays, and know their tags.
    tags = tags_of_labelled(source, axis) if labelled else getattr(source, "tags", None)
    tags = tags if isinstance(tags, Tags) else Tags()
    mask = has_data(bands_last(pixels), tags.no_data) if labelled else None
    if is_instance(source, "numpy.ma", "MaskedArray") and source.mask.any():
        mask = np.asarray(~np.atleast_3d(bands_last(source.mask)).any(axis=2))
    return Picture(bands_last(pixels), tags, mask=mask, channel_axis=axis)


def from_dataset(dataset: Any, max_pixels: int) -> Picture:
    """A rasterio dataset, as its file would be read if it were a TIFF."""
    _check_size(dataset.shape, max_pixels)
    if not dataset.count or "complex" in dataset.dtypes[0]:
        raise ValueError(f"{dataset.name} has no bands of real numbers: open one that has")
    pixels = np.moveaxis(dataset.read(), 0, 2) if dataset.count > 1 else dataset.read(1)
    points, crs = dataset.gcps
    place = {"gcps": points} if points else {"transform": dataset.transform}
    placed = points or dataset.crs or not dataset.transform.is_identity
    geo = geo_fields(crs=dataset.crs or crs, **place) if placed else ()
    items = band_items(dataset.scales, dataset.offsets, dataset.units, dataset.descriptions)
    tags = Tags(geo=geo, no_data=dataset.nodata, band_items=items)
    if [flag.name for flag in dataset.mask_flag_enums[0]] == ["per_dataset"]:
        mask = dataset.read_masks(1) > 0
    else:
        mask = has_data(pixels, dataset.nodata)
    roles = [role.name for role in dataset.colorinterp]
    if roles == ["palette"]:
        table = np.array([*dataset.colormap(1).values()], np.uint8)
        return Picture(table[pixels, :3], tags, mask=both(mask, table[pixels, 3] > 0))
    alpha = roles.index("alpha") if "alpha" in roles[1:] else None
    is_rgb = roles[:3] == ["red", "green", "blue"]
    return Picture(pixels, tags, None, alpha is None, mask, alpha, is_rgb)


def check_pixels(pixels: Any, given: str) -> None:
    """Refuse an array that is no image. `given` names the type that it was made from."""
    if pixels.dtype.kind not in "buif":
        what = f"{pixels.dtype} values" if pixels.ndim else given
        raise TypeError(
            f"an image is a path, a binary file, a PIL image or an array of numbers, not {what}"
        )
    if pixels.ndim not in (2, 3) or pixels.size == 0:
        raise ValueError(f"an image has shape (H, W) or (H, W, C), none 0, not {pixels.shape}")


def check_same_axis(picture: Picture, channel_axis: ChannelAxis) -> None:
    """Refuse a `channel_axis` that contradicts what a file or a loaded picture says."""
    shape = picture.pixels.shape
    if channel_axis in ("auto", "last"):
        return
    denies_bands = channel_axis is None and len(shape) == 3
    if denies_bands or axis_of_bands(shape, [], channel_axis) != picture.channel_axis:
        raise ValueError(
            f"the image says itself that it has {picture.channels} bands: leave out `channel_axis`"
        )


def axis_of_bands(shape: tuple[int, ...], names: list[str], given: ChannelAxis) -> int:
    """From 0 to 2. An array without such an axis gets 2."""
    if given is None:
        if len(shape) == 3:
            raise ValueError(
                f"an array of shape {shape} without an axis of bands is a volume, which only "
                "`ht.segment` and `ht.cluster` take: pass one slice"
            )
        return 2
    if given not in ("auto", "last"):
        if isinstance(given, bool) or not isinstance(given, Integral) or not -3 <= int(given) < 3:
            raise ValueError(f'channel_axis must be from -3 to 2, None or "auto", not {given!r}')
        if len(shape) == 2:
            raise ValueError(
                f"an image of shape {shape} has no axis of bands: leave out `channel_axis`"
            )
        return int(given) % 3
    if len(shape) == 2:
        return 2
    named = [axis for axis, name in enumerate(names) if name in BAND_NAMES]
    others = [axis for axis, name in enumerate(names) if name not in ROW_NAMES | COLUMN_NAMES]
    is_volume = not DEPTH_NAMES.isdisjoint(names)
    if len(named) == 1 or (len(others) == 1 and not is_volume):
        return (named or others)[0]
    is_last = shape[2] <= SURELY_BANDS or has_short_last_axis(shape)
    if given == "auto" and (is_volume or not is_last):
        raise ValueError(
            f"an array of shape {shape} does not say which axis holds its bands: give "
            "`channel_axis=0` for the first, `channel_axis=-1` for the last, or "
            "`channel_axis=None` for a volume"
        )
    return 2


def has_short_last_axis(shape: tuple[int, ...]) -> bool:
    """Whether the last of three axes is likely to hold bands."""
    return shape[2] <= LIKELY_BANDS and shape[2] < min(shape[:2])


def _check_size(shape: tuple[int, ...], max_pixels: int) -> None:
    """Refuse an array that is not in memory yet, wherever its bands are."""
    if math.prod(sorted(shape)[-2:]) > max_pixels:
        raise ValueError(
            f"an array of shape {shape} is too large to load: as a Dask array, "
            "segment, fit_palette and remap take it in chunks"
        )


def no_data_of(array: Any) -> float | None:
    """The no-data value of an xarray, by the conventions of CF and rioxarray."""
    marks = (array.attrs.get(name) for name in ("_FillValue", "nodata", "missing_value"))
    return next((np.asarray(mark).item() for mark in marks if isinstance(mark, Real)), None)


def tags_of_labelled(array: Any, axis: int) -> Tags:
    """What an xarray says of its gaps, its place and its bands, as rioxarray puts it."""
    rows, columns = (name for place, name in enumerate(array.dims) if place != axis)
    count = array.shape[axis] if array.ndim == 3 else 1
    given = (array.attrs.get(name) for name in ("scale_factor", "add_offset", "units", "long_name"))
    # A selection of bands keeps the list for them all.
    lists = ([each] * count if np.ndim(each) == 0 else each for each in given)
    items = band_items(*(each if len(each) == count else () for each in lists))
    geo = geo_of_labelled(array, rows, columns)
    return Tags(geo=geo, no_data=no_data_of(array), band_items=items)
