"""The place of an xarray or a dataset as GeoTIFF fields, by the conventions of CF and rioxarray."""

import io
import warnings
from importlib.util import find_spec
from typing import Any

import numpy as np

from huetree.formats.picture import GeoField

LATITUDES, LONGITUDES = {"lat", "latitude"}, {"lon", "longitude"}
NORTHINGS, EASTINGS = LATITUDES | {"y", "northing"}, LONGITUDES | {"x", "easting"}
# Coordinates that were stored as float32 stray from an even grid by less than this many pixels.
MOST_STRAY = 0.25
# GDAL's transform of an image that is no map.
NO_TRANSFORM = [0.0, 1.0, 0.0, 0.0, 0.0, 1.0]


def geo_of_labelled(array: Any, rows: Any, columns: Any) -> tuple[GeoField, ...]:
    """`rows` and `columns` name the array's axes. Plain `x` and `y` alone do not make it a map."""
    notes: dict[str, Any] = {}
    for each in (array, *array.coords.values()):
        notes |= each.attrs
    names = str(rows).lower(), str(columns).lower()
    is_turned = names[0] in EASTINGS and names[1] in NORTHINGS
    crs = notes.get("crs_wkt") or array.attrs.get("crs")
    if not crs and not LATITUDES.isdisjoint(names) and not LONGITUDES.isdisjoint(names):
        crs = "EPSG:4326"
    stated = [float(word) for word in str(notes.get("GeoTransform", "")).split()] or NO_TRANSFORM
    north, east = (columns, rows) if is_turned else (rows, columns)
    if not crs and stated == NO_TRANSFORM:
        return ()
    terms = _transform_of(array, north, east, stated)
    if terms is None:
        message = "this array's coordinates are no even grid, so results are not placed on the map"
        warnings.warn(f"{message}: resample it, as with rio.reproject", stacklevel=2)
        return ()
    if not find_spec("rasterio"):
        warnings.warn("to keep this array's CRS in results, pip install rasterio", stacklevel=2)
        return ()
    from rasterio import Affine
    from rasterio.crs import CRS
    from rasterio.errors import CRSError

    try:
        crs = CRS.from_user_input(crs) if crs else None
    except CRSError:
        crs = None
    a, b, c, d, e, f = terms
    return geo_fields(crs=crs, transform=Affine(b, a, c, e, d, f) if is_turned else Affine(*terms))


def geo_fields(**place: Any) -> tuple[GeoField, ...]:
    """Have GDAL express a CRS and a transform as GeoTIFF fields, by writing one pixel."""
    from rasterio.io import MemoryFile

    from huetree.formats.tiff.pages import TiffDecoder

    with MemoryFile() as file:
        file.open(driver="GTiff", width=1, height=1, count=1, dtype="uint8", **place).close()
        return TiffDecoder(io.BytesIO(file.read())).picture(0).tags.geo


def _transform_of(array: Any, north: Any, east: Any, stated: list[float]) -> list[float] | None:
    """The six terms in the order of `Affine`. Coordinates count first, as slicing updates them."""
    left, across, shear_x, top, shear_y, down = stated
    if north not in array.coords or east not in array.coords:
        # rioxarray gives a rotated map no coordinates of one axis, but at most `xc` and `yc`.
        if "xc" in array.coords and "yc" in array.coords:
            grids = (array[name].transpose(north, east).values for name in ("xc", "yc"))
            terms = _fitted(next(grids), across, shear_x), _fitted(next(grids), shear_y, down)
            return terms[0] + terms[1] if terms[0] and terms[1] else None
        return None if stated == NO_TRANSFORM else [across, shear_x, left, shear_y, down, top]
    xs = _fitted(array[east].values[None], across, 0)
    ys = _fitted(array[north].values[:, None], 0, down)
    return xs + ys if xs and ys else None


def _fitted(centres: Any, across: float, down: float) -> list[float] | None:
    """The steps and the corner of an even grid. The steps given serve an axis of one pixel."""
    if centres.dtype.kind not in "iuf":
        return None
    centres = centres.astype(np.float64)
    height, width = centres.shape
    across = (centres[0, -1] - centres[0, 0]) / (width - 1) if width > 1 else across
    down = (centres[-1, 0] - centres[0, 0]) / (height - 1) if height > 1 else down
    even = centres[0, 0] + across * np.arange(width) + down * np.arange(height)[:, None]
    if not np.abs(centres - even).max() < MOST_STRAY * np.hypot(across, down):
        return None
    return [float(term) for term in (across, down, centres[0, 0] - (across + down) / 2)]
