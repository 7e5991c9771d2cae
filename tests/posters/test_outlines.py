import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pictures import as_rgba, noise, photo, soft_disc

import huetree as ht
from huetree.vector.outlines import outlines


def shape_of(rings):
    shape = shapely.Polygon()
    for ring in rings:
        shape = shape.symmetric_difference(shapely.make_valid(shapely.Polygon(ring)))
    return shape


@given(
    st.integers(1, 14),
    st.integers(1, 14),
    st.integers(1, 4),
    st.integers(1, 4),
    st.integers(0, 999),
)
def test_shapes_tile_the_picture_and_hold_their_own_pixels(height, width, kinds, zoom, seed):
    indices = (
        (noise((height, width), seed) % np.uint8(kinds))
        .repeat(zoom, axis=0)
        .repeat(5 - zoom, axis=1)
    )
    indices = np.stack([np.roll(row, y * seed % 7 // 3) for y, row in enumerate(indices)])
    shapes = {
        entry: shape_of(rings) for entry, rings in outlines(indices, np.ones(kinds, bool)).items()
    }
    assert sum(shape.area for shape in shapes.values()) == indices.size
    assert shapely.union_all(list(shapes.values())).equals(shapely.box(0, 0, *indices.shape[::-1]))
    y, x = np.indices(indices.shape) + 0.5
    for entry, shape in shapes.items():
        assert np.array_equal(shapely.contains_xy(shape, x, y), indices == entry)


def test_a_rectangle_keeps_four_corners_and_its_hole_runs_the_other_way():
    indices = np.zeros((20, 30), np.uint8)
    indices[5:12, 8:25] = 1
    (outer, hole), [inner] = outlines(indices, np.ones(2, bool)).values()
    assert inner.tolist() == [[8, 5], [25, 5], [25, 12], [8, 12]]
    assert shapely.LinearRing(outer).is_ccw != shapely.LinearRing(hole).is_ccw


def test_a_disc_takes_far_fewer_vertices_than_its_staircase():
    y, x = np.mgrid[:100, :100]
    [ring] = outlines((np.hypot(y - 50, x - 50) < 40).view(np.uint8), np.array([False, True]))[1]
    assert len(ring) < 60  # of about 190


def test_each_colour_is_one_named_group():
    result = ht.poster(soft_disc(), 5)
    groups = list(ElementTree.fromstring(result.to_svg()))
    assert [group.get("fill") for group in groups] == [
        color[:7] for color in result.palette.hex()[1:]
    ]
    assert all(group.get("id").endswith(group.get("fill")[1:]) for group in groups)


@pytest.mark.skipif(shutil.which("rsvg-convert") is None, reason="needs rsvg-convert")
@pytest.mark.parametrize("pixels", [photo(2), soft_disc()])
def test_rendered_it_is_the_png_with_no_background_showing(tmp_path, pixels):
    result = ht.poster(pixels, min_area=20)
    result.save(tmp_path / "flat.svg")
    for zoom in (1, 2.7):
        command = [
            "rsvg-convert",
            "-z",
            str(zoom),
            "-o",
            tmp_path / f"{zoom}.png",
            tmp_path / "flat.svg",
        ]
        subprocess.run(command, check=True)
    assert (as_rgba(ht.read(tmp_path / "1.png")) == as_rgba(result)).all(axis=2).mean() > 0.995
    assert (as_rgba(ht.read(tmp_path / "2.7.png"))[80:180, 80:180, 3] == 255).all()
