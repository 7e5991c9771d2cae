"""Writing polygons and their columns as GeoPackage or GeoJSON, through GDAL."""

import io
import math
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from huetree.formats.extras import import_extra
from huetree.formats.geo.placement import Placement
from huetree.formats.writing import Target

FORMATS = {"gpkg": "gpkg", "geojson": "geojson", "json": "geojson"}
LAYER = "regions"
# A GeoPackage records when it was written. A fixed date gives the same bytes each time.
DATE = "2000-01-01T00:00:00.000Z"
# GDAL before 3.7 warns that it may not understand the later versions.
GPKG_VERSION = "1.2"
# GeoJSON's degrees are rounded to a centimetre or, if that is less, to a thousandth of a pixel.
USUAL_DIGITS, SPARE_DIGITS = 7, 3


def layer_format(target: Target | None, format: str | None = None) -> str:
    """Either "gpkg" or "geojson", which is also that of a stream."""
    is_path = isinstance(target, str | os.PathLike)
    name = format or (Path(target).suffix[1:] if is_path else "geojson")  # type: ignore[arg-type]
    if name.lower() not in FORMATS:
        raise ValueError(f"cannot write polygons as {format or target}: use .gpkg or .geojson")
    for module in ("shapely", "pyogrio"):
        import_extra(module, "geo", "writing polygons")
    return FORMATS[name.lower()]


def encode_layer(
    geometries: NDArray[Any], columns: dict[str, NDArray[Any]], place: Placement, format: str
) -> bytes:
    """A file with a feature for each geometry. A map's GeoJSON is in WGS 84, as RFC 7946 asks."""
    import shapely
    from pyogrio.errors import DataLayerError, DataSourceError
    from pyogrio.raw import write

    if place.is_map and not place.crs:
        if format == "geojson":
            raise ValueError(
                "this map's CRS is unknown, and GeoJSON needs longitude and latitude: "
                "write a .gpkg, or assign the CRS, as with gdal_edit -a_srs"
            )
        warnings.warn("this map's CRS is unknown, so the polygons have none", stacklevel=3)
    options: dict[str, Any] = {"driver": "GeoJSON"}
    if format == "gpkg":
        options = {"driver": "GPKG", "dataset_options": {"VERSION": GPKG_VERSION}}
    elif place.crs:
        digits = max(SPARE_DIGITS - math.floor(math.log10(place.pixel_degrees)), USUAL_DIGITS)
        options["layer_options"] = {"RFC7946": "YES", "COORDINATE_PRECISION": digits}
    kind = geometries[0].geom_type if len(geometries) else "Polygon"
    file, fields = io.BytesIO(), (list(columns.values()), list(columns))
    try:
        with _fixed_date(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")
            warnings.filterwarnings("ignore", category=RuntimeWarning)  # GDAL's, before it fails
            write(file, shapely.to_wkb(geometries), *fields, layer=LAYER, geometry_type=kind,
                  crs=place.crs, **options)  # fmt: skip
    except (DataLayerError, DataSourceError) as error:
        if format == "gpkg":
            raise
        raise ValueError(
            "not all of this map has a longitude and latitude on Earth, which GeoJSON needs: "
            "write a .gpkg"
        ) from error
    return file.getvalue()


@contextmanager
def _fixed_date() -> Iterator[None]:
    import pyogrio

    before = pyogrio.get_gdal_config_option("OGR_CURRENT_DATE")
    pyogrio.set_gdal_config_options({"OGR_CURRENT_DATE": before or DATE})
    try:
        yield
    finally:
        pyogrio.set_gdal_config_options({"OGR_CURRENT_DATE": before})
