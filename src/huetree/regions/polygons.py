"""Regions as polygons in a map's coordinates."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.formats.extras import import_extra
from huetree.formats.geo.layers import encode_layer, layer_format
from huetree.formats.geo.placement import Placement, find_placement
from huetree.formats.picture import Tags
from huetree.formats.writing import Target, write_to
from huetree.vector.polygons import Polygons, pixel_polygons

# Reprojection bends straight borders. A chord within both these lengths stays close to the curve.
CHORD_PIXELS, CHORD_DEGREES = 16, 0.01


@dataclass(frozen=True, eq=False, repr=False)
class RegionPolygons:
    """A Shapely geometry for each region, in the order of the labels.

    They follow the pixels' edges, so they leave no gaps and do not overlap. Their coordinates are
    the map's or, for any other picture, columns and rows counted from its top left corner.

    Attributes:
        table: the columns of `Regions.table`.
    """

    table: dict[str, NDArray[Any]]
    _rings: Polygons
    _place: Placement
    _tags: Tags

    @property
    def crs(self) -> str | None:
        """The coordinate reference system as WKT, or None if it is unknown."""
        return self._place.crs

    @cached_property
    def geometries(self) -> NDArray[Any]:
        """All are polygons or, if any region has several parts, all are multipolygons."""
        return self._geometries(may_bend=not self._place.is_affine)

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        rows = zip(*(column.tolist() for column in self.table.values()), strict=True)
        features = [
            {
                "type": "Feature",
                "geometry": geometry.__geo_interface__,
                "properties": dict(zip(self.table, row, strict=True)),
            }
            for geometry, row in zip(self, rows, strict=True)
        ]
        return {"type": "FeatureCollection", "features": features}

    def save(self, target: Target, format: str | None = None) -> None:
        """Write a GeoPackage ("gpkg") in the map's CRS, or "geojson" in longitude and latitude."""
        format = layer_format(target, format)
        is_reprojected = format == "geojson" and self.crs
        geometries = self._geometries(may_bend=True) if is_reprojected else self.geometries
        write_to(target, encode_layer(geometries, self.table, self._place, format), self._tags)

    def __len__(self) -> int:
        return len(self._rings.labels)

    def __getitem__(self, index: Any) -> Any:
        return self.geometries[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.geometries)

    def __repr__(self) -> str:
        return f"<Polygons of {len(self):,} regions>"

    def _repr_svg_(self) -> str | None:
        import shapely

        return shapely.GeometryCollection(list(self))._repr_svg_() if len(self) else None

    def _geometries(self, may_bend: bool) -> NDArray[Any]:
        import shapely

        corners, rings, parts, regions, _ = self._rings
        if not len(self):
            return np.empty(0, object)
        if may_bend:
            chord = CHORD_DEGREES / self._place.pixel_degrees if self.crs else CHORD_PIXELS
            corners, rings = _subdivided(corners, rings, int(np.clip(chord, 1, CHORD_PIXELS)))
        points = self._place.locate(corners.astype(np.float64))
        if len(parts) == len(regions):
            kind, offsets = shapely.GeometryType.POLYGON, [rings, parts]
        else:
            kind, offsets = shapely.GeometryType.MULTIPOLYGON, [rings, parts, regions]
        geometries = shapely.from_ragged_array(kind, points, offsets)
        return np.asarray(shapely.orient_polygons(geometries, out=geometries))


def region_polygons(
    labels: NDArray[np.int32], table: dict[str, NDArray[Any]], tags: Tags
) -> RegionPolygons:
    import_extra("shapely", "geo", "making polygons")
    place = find_placement(tags)
    return RegionPolygons(table, pixel_polygons(labels), place, tags)


def _subdivided(
    corners: NDArray[np.int32], rings: NDArray[np.int64], chord: int
) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """Add a vertex wherever a side crosses a coarse grid, so that both neighbours get the same."""
    sides = np.diff(corners, axis=0, append=corners[-1:])
    sides[rings[1:] - 1] = 0
    lengths = np.maximum(np.abs(sides).sum(axis=1), 1)
    firsts = np.append(0, np.cumsum(lengths))
    steps = np.repeat(np.sign(sides), lengths, axis=0)
    along = (np.arange(firsts[-1]) - np.repeat(firsts[:-1], lengths)).astype(np.int32)
    walked = np.repeat(corners, lengths, axis=0) + along[:, None] * steps
    kept = (along == 0) | ((walked * steps).sum(axis=1) % chord == 0)
    return walked[kept], np.append(0, np.cumsum(kept))[firsts[rings]]
