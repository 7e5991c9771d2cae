"""Where a picture's pixels lie on a map, as GDAL understands its GeoTIFF fields."""

import math
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.formats.extras import import_extra
from huetree.formats.picture import Picture, Tags

Points = NDArray[np.float64]

METRES_PER_DEGREE = 111_320
# In any unit, only damage gives a pixel a side beyond these.
LEAST_SIDE, MOST_SIDE = 1e-30, 1e30
UNPLACED = (
    "this map does not say where its pixels lie, or only by a camera model: "
    "put it on a grid first, as with gdalwarp"
)


class Placement(NamedTuple):
    """The default is that of a picture which is no map.

    Attributes:
        locate: takes `(N, 2)` columns and rows, counted from the top left corner, to x and y.
        crs: the coordinate reference system of those as WKT, if it is known.
        is_affine: whether straight lines stay straight.
    """

    locate: Callable[[Points], Points] = np.asarray
    is_map: bool = False
    crs: str | None = None
    is_affine: bool = True

    @property
    def pixel_sides(self) -> Points:
        """The width and the height of the first pixel, in the map's units."""
        with np.errstate(all="ignore"):
            corners = self.locate(np.array([[0.0, 0], [1, 0], [0, 1]]))
            return np.asarray(np.hypot(*(corners[1:] - corners[0]).T))

    @property
    def pixel_degrees(self) -> float:
        """About how many degrees of the globe the shorter side of a pixel spans, given a CRS."""
        from rasterio.crs import CRS

        crs = CRS.from_wkt(self.crs)
        side = float(self.pixel_sides.min() * crs.units_factor[1])
        return math.degrees(side) if crs.is_geographic else side / METRES_PER_DEGREE


def find_placement(tags: Tags) -> Placement:
    if not tags.geo:
        return Placement()
    import_extra("rasterio", "geo", "placing polygons on a map")
    from rasterio.errors import NotGeoreferencedWarning
    from rasterio.io import MemoryFile

    from huetree.formats.tiff.encoding import encode_tiff

    pixel = encode_tiff(Picture(np.zeros((1, 1), np.uint8), Tags(geo=tags.geo)))
    ignored = warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning)
    with ignored, MemoryFile(pixel) as file, file.open() as dataset:
        (points, points_crs), transform = dataset.gcps, dataset.transform
        crs = dataset.crs or points_crs
    wkt = crs.to_wkt(version="WKT2_2019") if crs and _has_datum(crs) else None
    if len(points) > 2:
        place = Placement(_through_control_points(points), True, wkt, is_affine=False)
    else:
        place = Placement(lambda corners: _affine(transform, corners), True, wkt)
    is_unset = place.is_affine and (transform.is_identity or transform.is_degenerate)
    if is_unset or not all(LEAST_SIDE < side < MOST_SIDE for side in place.pixel_sides):
        raise ValueError(UNPLACED)
    return place


def _has_datum(crs: Any) -> bool:
    """GDAL reads a code or a projection that it does not know as a local system."""
    return not crs.to_wkt().startswith(("LOCAL_CS", "ENGCRS"))


def _affine(transform: Any, corners: Points) -> Points:
    # Unlike a matrix product, this rounds a corner the same way wherever it stands in the array.
    a, b, c, d, e, f = transform[:6]
    columns, rows = corners.T
    return np.column_stack([a * columns + b * rows + c, d * columns + e * rows + f])


def _through_control_points(points: list[Any]) -> Callable[[Points], Points]:
    def locate(corners: Points) -> Points:
        from rasterio import Env
        from rasterio.transform import GCPTransformer

        try:
            with Env(), GCPTransformer(points) as transformer:
                return np.column_stack(transformer.xy(corners[:, 1], corners[:, 0], offset="ul"))
        except MemoryError:
            raise
        except Exception as error:  # GDAL's errors have no public class.
            raise ValueError(
                f"this map's control points do not place its pixels ({error}): add points that "
                "are spread over it"
            ) from error

    return locate
