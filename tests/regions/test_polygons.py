import io
import json
import sys

import numpy as np
import pyogrio.raw
import pytest
import rasterio
import rioxarray
import shapely
import tifffile
import xarray
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pictures import photo
from rasterio import Affine, features, warp
from rasterio.control import GroundControlPoint

import huetree as ht
from huetree.cli import main

UTM = {"crs": "EPSG:32633", "transform": Affine(30, 0, 500_000, 0, -30, 6_000_000)}
MAPS = {
    "north up": UTM,
    "south up": UTM | {"transform": Affine(30, 0, 500_000, 0, 30, 6_000_000)},
    "rotated": UTM | {"transform": UTM["transform"] @ Affine.rotation(20)},
    "drone": UTM | {"transform": Affine(0.004, 0, 500_000, 0, -0.004, 6_000_000)},
    "wide": UTM | {"transform": Affine(9000, 0, 100_000, 0, -900, 8_000_000)},
    "degrees": {"crs": "EPSG:4326", "transform": Affine(0.1, 0, 100, 0, -0.1, 40)},
    "feet": {"crs": "EPSG:2263", "transform": Affine(2, 0, 1_000_000, 0, -2, 200_000)},
    "northing first": {"crs": "EPSG:3035", "transform": Affine(10, 0, 4e6, 0, -10, 3e6)},
    "no code": {"crs": "+proj=sinu +R=6371007.181", "transform": Affine(463, 0, 1e6, 0, -463, 5e6)},
}
SHAPE = (48, 72)


def write_map(path, **place):
    pixels = photo()[: SHAPE[0], : SHAPE[1]].copy()
    pixels[:12], pixels[20:26, 30:40] = 200, 0
    size = {"height": SHAPE[0], "width": SHAPE[1], "count": 3, "dtype": "uint8", "nodata": 0}
    with rasterio.open(path, "w", driver="GTiff", **size, **place) as dataset:
        dataset.write(np.moveaxis(pixels, 2, 0))
    return path


def read_layer(path):
    about, _, geometries, columns = pyogrio.raw.read(path)
    return shapely.from_wkb(geometries), dict(zip(about["fields"], columns, strict=True)), about


def assert_cover(geometries, labels, transform=Affine.identity()):  # noqa: B008
    """Valid, edge to edge, and with each pixel's centre in its own region."""
    assert shapely.is_valid(geometries).all()
    assert shapely.coverage_is_valid(geometries)
    numbered = zip(geometries, range(1, len(geometries) + 1), strict=True)
    assert np.array_equal(features.rasterize(numbered, labels.shape, transform=transform), labels)


@pytest.mark.filterwarnings("ignore:giving")
@given(arrays(np.uint8, (7, 9), elements=st.integers(0, 3), fill=st.nothing()), st.integers(0, 2))
def test_polygons_cover_the_pixels_of_their_regions(pixels, kind):
    mask = pixels > 0
    mask[0, 0] = True
    build = ht.cluster if kind == 2 else ht.segment
    regions = build(pixels, mask=mask, **({"connectivity": 8} if kind == 1 else {})).cut(6)
    polygons = regions.polygons()
    assert_cover(polygons.geometries, regions.labels)
    assert np.array_equal(shapely.area(polygons.geometries), regions.table()["area"])
    assert polygons.crs is None


def test_a_ring_has_a_hole():
    outer, inner = ht.segment([[0, 0, 0], [0, 9, 0], [0, 0, 0]]).cut(2).polygons()
    assert inner.equals(shapely.box(1, 1, 2, 2))
    assert outer.equals(shapely.box(0, 0, 3, 3) - inner)
    assert outer.exterior.is_ccw and not outer.interiors[0].is_ccw


@pytest.mark.parametrize("name", MAPS)
def test_a_geopackage_is_in_the_maps_coordinates(tmp_path, name):
    regions = ht.segment(write_map(tmp_path / "map.tif", **MAPS[name]), connectivity=8).cut(40)
    regions.polygons().save(tmp_path / "out.gpkg")
    geometries, columns, about = read_layer(tmp_path / "out.gpkg")
    assert_cover(geometries, regions.labels, MAPS[name]["transform"])
    written, given = (rasterio.CRS.from_user_input(each["crs"]) for each in (about, MAPS[name]))
    assert written == given
    np.testing.assert_equal(columns, regions.table())


@pytest.mark.parametrize("name", MAPS)
def test_geojson_follows_rfc_7946(tmp_path, name):
    regions = ht.segment(write_map(tmp_path / "map.tif", **MAPS[name])).cut(40)
    regions.polygons().save(tmp_path / "out.geojson")
    assert "crs" not in json.loads((tmp_path / "out.geojson").read_text())
    geometries, columns, _ = read_layer(tmp_path / "out.geojson")
    assert shapely.is_valid(geometries).all() and shapely.coverage_is_valid(geometries)
    assert shapely.is_ccw(shapely.get_exterior_ring(geometries)).all()
    rows, across = np.nonzero(regions.labels)
    centres = MAPS[name]["transform"] @ (across + 0.5, rows + 0.5)
    degrees = warp.transform(MAPS[name]["crs"], "EPSG:4326", *centres)
    assert shapely.contains_xy(geometries[regions.labels[rows, across] - 1], *degrees).all()
    assert list(columns) == list(regions.table())


@pytest.mark.parametrize(
    ("crs", "transform"),
    [
        ("EPSG:32660", Affine(3000, 0, 600_000, 0, -3000, 6_000_000)),
        ("EPSG:4326", Affine(5, 0, 0, 0, -3.75, 90)),
        ("EPSG:4326", Affine(5, 0, -180, 0, -3.75, 90)),
        ("EPSG:3031", Affine(9000, 0, -300_100, 0, -9000, 310_100)),
    ],
)
def test_geojson_is_cut_at_the_antimeridian(tmp_path, crs, transform):
    regions = ht.segment(write_map(tmp_path / "map.tif", crs=crs, transform=transform)).cut(20)
    regions.polygons().save(tmp_path / "out.geojson")
    geometries, _, _ = read_layer(tmp_path / "out.geojson")
    assert shapely.is_valid(geometries).all()
    assert np.abs(shapely.get_coordinates(geometries)[:, 0]).max() == 180
    rows, across = np.nonzero(regions.labels)
    east, north = warp.transform(crs, "EPSG:4326", *(transform @ (across + 0.5, rows + 0.5)))
    inside = shapely.contains_xy(geometries[:, None], (np.array(east) + 180) % 360 - 180, north)
    assert np.array_equal(inside, np.arange(1, 21)[:, None] == regions.labels[rows, across])


def test_control_points_place_the_polygons(tmp_path):
    corners = [(0, 0), (0, 72), (48, 0), (48, 72)]
    points = [GroundControlPoint(r, c, *(UTM["transform"] @ (c, r))) for r, c in corners]
    regions = ht.segment(write_map(tmp_path / "map.tif", crs=UTM["crs"], gcps=points)).cut(9)
    assert_cover(regions.polygons().geometries, regions.labels, UTM["transform"])


def test_a_picture_that_is_no_map_keeps_its_pixel_coordinates():
    regions, file = ht.segment(photo()).cut(9), io.BytesIO()
    regions.polygons().save(file)
    for found in (json.loads(file.getvalue()), regions.polygons().__geo_interface__):
        shapes = [shapely.geometry.shape(feature["geometry"]) for feature in found["features"]]
        assert_cover(shapes, regions.labels)
        assert [each["properties"]["label"] for each in found["features"]] == [*range(1, 10)]


@pytest.mark.parametrize("crs", [None, 'LOCAL_CS["site",UNIT["metre",1]]'])
def test_an_unknown_crs_is_refused_in_geojson_and_named_in_a_geopackage(tmp_path, crs):
    regions = ht.segment(write_map(tmp_path / "map.tif", **UTM | {"crs": crs})).cut(9)
    with pytest.raises(ValueError, match=r"CRS is unknown.*write a \.gpkg"):
        regions.polygons().save(tmp_path / "out.geojson")
    with pytest.warns(UserWarning, match="CRS is unknown"):
        regions.polygons().save(tmp_path / "out.gpkg")
    assert_cover(read_layer(tmp_path / "out.gpkg")[0], regions.labels, UTM["transform"])
    assert not (tmp_path / "out.geojson").exists()


@pytest.mark.parametrize(
    "place",
    [
        UTM | {"crs": "+proj=eqc +a=3396190 +b=3396190"},
        {"crs": "+proj=ortho +datum=WGS84", "transform": Affine(2e5, 0, -7e6, 0, -2e5, 5e6)},
    ],
    ids=["Mars", "the whole disc"],
)
def test_what_is_not_on_earth_is_refused_in_geojson(tmp_path, place):
    polygons = ht.segment(write_map(tmp_path / "map.tif", **place)).cut(9).polygons()
    with pytest.raises(ValueError, match="on Earth"):
        polygons.save(tmp_path / "out.geojson")
    polygons.save(tmp_path / "out.gpkg")


@pytest.mark.filterwarnings("ignore:giving")
@pytest.mark.parametrize("name", ["out.gpkg", "out.geojson"])
def test_no_regions_give_an_empty_layer(tmp_path, name):
    path = write_map(tmp_path / "map.tif", **UTM)
    ht.segment(path, mask=np.zeros(SHAPE)).cut(1).polygons().save(tmp_path / name)
    assert len(read_layer(tmp_path / name)[0]) == 0


def test_other_formats_and_missing_packages_are_refused(tmp_path, monkeypatch):
    regions = ht.segment(photo()).cut(3)
    with pytest.raises(ValueError, match=r"use \.gpkg or \.geojson"):
        regions.polygons().save(tmp_path / "out.shp")
    monkeypatch.setitem(sys.modules, "shapely", None)
    with pytest.raises(ImportError, match=r"pip install .huetree\[geo\]"):
        regions.polygons()


def test_a_volume_has_no_polygons():
    with pytest.raises(ValueError, match="a volume has no polygons"):
        ht.segment(photo(), channel_axis=None).cut(3).polygons()


VIEWS = {
    "as opened": lambda array: array,
    "bands last": lambda array: array.transpose("y", "x", "band"),
    "x first": lambda array: array.transpose("band", "x", "y"),
    "upside down": lambda array: array[:, ::-1],
    "thinned": lambda array: array[:, 5::2, 7::3],
    "one row": lambda array: array[:, 30:31],
    "one band": lambda array: array[0],
}


@pytest.mark.parametrize("name", ["north up", "rotated"])
@pytest.mark.parametrize("view", VIEWS)
def test_polygons_lie_where_an_xarrays_coordinates_say(tmp_path, name, view):
    with rioxarray.open_rasterio(write_map(tmp_path / "map.tif", **MAPS[name])) as opened:
        array = VIEWS[view](opened.load())
    regions = ht.segment(array).cut(9)
    polygons, axes = regions.polygons(), [axis for axis in array.dims if axis != "band"]
    centres = xarray.broadcast(*(array[each + "c" * (name == "rotated")] for each in "xy"))
    xs, ys = (each.transpose(*axes).values[regions.labels > 0] for each in centres)
    assert shapely.contains_xy(polygons[regions.labels[regions.labels > 0] - 1], xs, ys).all()
    assert rasterio.CRS.from_wkt(polygons.crs) == UTM["crs"]


def test_latitude_and_longitude_make_a_map_unless_they_are_uneven():
    def bounds(latitudes, names=("lat", "lon")):
        array = xarray.DataArray(np.eye(3), [latitudes, [10, 12, 14]], names)
        return ht.segment(array).cut(1).polygons()[0].bounds

    assert bounds([50, 51, 52]) == (9, 49.5, 15, 52.5)
    assert bounds([50, 51, 52], ("y", "x")) == (0, 0, 3, 3)
    with pytest.warns(UserWarning, match="no even grid"):
        assert bounds([50, 51, 60]) == (0, 0, 3, 3)


@pytest.mark.parametrize("name", ["out.gpkg", "out.geojson"])
def test_the_command_writes_the_bytes_of_the_call(tmp_path, name):
    path = write_map(tmp_path / "map.tif", **UTM)
    assert main(["segment", str(path), "-n", "20", "--polygons", str(tmp_path / name)]) == 0
    ht.segment(path).cut(20).polygons().save(tmp_path / f"call-{name}")
    assert (tmp_path / name).read_bytes() == (tmp_path / f"call-{name}").read_bytes()


def scaled(across):
    return [(33550, "d", 3, (across, 30, 0)), (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0))]


@pytest.mark.parametrize(
    "fields",
    [
        *map(scaled, (np.nan, np.inf, 1e-20, 1e308)),
        [(33922, "d", 18, (0, 0, 0, np.nan, 0, 0, 8, 0, 0, 9, 0, 0, 0, 8, 0, 0, 9, 0))],
    ],
)
def test_a_map_whose_pixels_have_no_size_is_refused(tmp_path, fields):
    tifffile.imwrite(tmp_path / "map.tif", photo()[:8, :8], extratags=fields)
    with pytest.raises(ValueError, match="does not say where its pixels lie"):
        ht.segment(tmp_path / "map.tif").cut(2).polygons()


def test_control_points_on_one_line_are_refused(tmp_path):
    points = [GroundControlPoint(at, at, at, at) for at in (0, 9, 20)]
    path = write_map(tmp_path / "map.tif", crs="EPSG:4326", gcps=points)
    with pytest.raises(ValueError, match="control points do not place"):
        ht.segment(path).cut(2).polygons()
