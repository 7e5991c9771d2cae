import pickle
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pictures import as_rgba, noise, photo, soft_disc
from PIL import Image
from posters.drawings import INKS, disc, draw, needs_rsvg, points_of, render, rings_of, winding

import huetree as ht
from huetree.cli import main
from huetree.formats.picture import Tags
from huetree.kernels.vector.straights import Straights
from huetree.vector.label_svg import regions_svg
from huetree.vector.style import Style

GREYS = np.uint8([[0], [60], [120], [180]])


@st.composite
def label_images(draw):
    shape = draw(st.integers(1, 9)), draw(st.integers(1, 9))
    labels = noise(shape, draw(st.integers(0, 9999))) % np.uint8(draw(st.integers(1, 4)))
    labels = labels.repeat(draw(st.integers(1, 3)), axis=0).repeat(draw(st.integers(1, 3)), axis=1)
    for label in draw(st.lists(st.integers(0, 3), max_size=3)):
        labels = np.pad(labels, 1, constant_values=label)
    return labels


def traced(labels, *style):
    means = np.uint8([[0], *GREYS])
    rings = rings_of(regions_svg(labels, np.arange(len(means)), means, Tags(), Style(*style)))
    return {int(name.split("-")[1]): each for name, each in rings.items()}


@given(label_images(), st.sampled_from(["curves", "polygons", "pixels"]))
def test_cut_out_shapes_share_every_border_and_cover_the_picture_once(labels, outlines):
    rings = [ring for each in traced(labels + 1, outlines, "cutout").values() for ring in each]
    segments = sorted(each.tolist() for ring in rings for each in ring)
    (height, width), backwards = labels.shape, [each[::-1] for each in segments]
    for (x0, y0), *handles, (x1, y1) in (each for each in segments if each not in backwards):
        assert not handles
        assert x0 == x1 in (0, width) or y0 == y1 in (0, height)
    y, x = np.mgrid[0.013:height:0.5, 0.017:width:0.5]
    assert (winding(rings, x, y) == 1).all()


@given(label_images(), st.sampled_from(["stacked", "cutout"]))
def test_exact_squares_paint_the_labels_and_leave_out_0(labels, shapes):
    y, x = np.indices(labels.shape) + 0.5
    painted = np.zeros_like(labels)
    for label, rings in traced(labels, "pixels", shapes).items():
        painted[winding(rings, x, y) != 0] = label
    assert np.array_equal(painted, labels)


@given(label_images(), st.sampled_from(["stacked", "cutout"]))
def test_curves_keep_the_middle_of_each_block(labels, shapes):
    y, x = 5 * (np.indices(labels.shape) + 0.5)
    painted = np.zeros_like(labels)
    for label, rings in traced(
        labels.repeat(5, axis=0).repeat(5, axis=1), "curves", shapes
    ).items():
        painted[winding(rings, x, y) != 0] = label
    assert np.array_equal(painted, labels)


def test_stretches_are_the_lines_of_least_squares():
    x = np.arange(60.0)
    points = np.column_stack([x, np.abs(x - 29.5) / 2 + noise((60,)) / 2550])
    samples = np.float32(np.column_stack([points, np.full(60, 0.3)]))
    lines, counts = np.empty((60, 5), np.float32), np.empty(1, np.int32)
    assert Straights(60).cut(samples, np.int32([0, 60]), np.uint8([0]), lines, counts) == 2
    for line, part in zip(lines, np.split(points, [int(lines[0, 4])]), strict=False):
        mean = part[1:-1].mean(axis=0)
        heading = np.linalg.svd(part[1:-1] - mean)[2][0]
        assert line[:4] == pytest.approx([*mean, *heading * np.sign(heading[0])], abs=1e-4)


def outline_of(shape, **style):
    [ring] = rings_of(ht.poster(draw([shape])).to_svg(**style))["color-00-003049"]
    return ring


@pytest.mark.parametrize("radius", [4.2, 13.7, 40.3])
def test_a_circle_is_round_and_has_no_corner(radius):
    ring = outline_of(disc(48.3, 47.6, radius))
    assert len(ring) <= 6
    assert np.abs(np.hypot(*(points_of(ring) - (48.3, 47.6)).T) - radius).max() < 0.2
    for one, other in zip(ring, ring[1:] + ring[:1], strict=True):
        arriving, leaving = complex(*one[-1] - one[-2]), complex(*other[1] - other[0])
        assert abs(np.angle(leaving / arriving)) < 0.02


@pytest.mark.parametrize("angle", [0, 3, 20, 45])
@pytest.mark.parametrize(
    "shape", [shapely.box(20.3, 25.6, 70.5, 66.2), shapely.Polygon([(20, 22), (78, 40), (30, 75)])]
)
def test_straight_sides_are_lines_between_the_true_corners(shape, angle):
    turned = shapely.affinity.rotate(shape, angle)
    ring, corners = outline_of(turned), shapely.get_coordinates(turned)[1:]
    sides = [each for each in ring if np.hypot(*each[-1] - each[0]) > 6]
    assert [len(each) for each in sides] == [2] * len(corners)
    assert shapely.distance(shapely.points(points_of(ring)), turned.exterior).max() < 0.3
    assert np.linalg.norm(points_of(ring)[:, None] - corners, axis=2).min(axis=0).max() < 0.25


def test_polygons_have_no_curves_and_fewer_nodes_at_a_higher_tolerance():
    rings = [
        outline_of(disc(48, 48, 40), outlines="polygons", outline_tolerance=each)
        for each in (0.1, 1)
    ]
    assert len(rings[0]) > 2 * len(rings[1])
    for ring, tolerance in zip(rings, (0.1, 1), strict=True):
        assert {len(each) for each in ring} == {2}
        assert shapely.Polygon(points_of(ring)).hausdorff_distance(disc(48, 48, 40)) < 2 * tolerance


@pytest.mark.parametrize("width", [0.5, 1, 1.6])
def test_a_thin_line_keeps_its_weight(width):
    line = shapely.LineString([(8, 20), (90, 51)]).buffer(width / 2, cap_style="flat")
    svg = ht.poster(draw([line | shapely.box(10, 70, 30, 90)])).to_svg()
    areas = sorted(
        shapely.Polygon(points_of(ring)).area for ring in rings_of(svg)["color-00-003049"]
    )
    assert areas == pytest.approx([line.area, 400], rel=0.3)


def test_each_colour_is_one_named_group():
    result = ht.poster(soft_disc(), 5)
    groups = list(ElementTree.fromstring(result.to_svg()))
    colors = [color[:7] for color in result.palette.hex()[1:]]
    assert sorted(group.get("fill") for group in groups) == sorted(colors)
    assert all(group.get("id").endswith(group.get("fill")[1:]) for group in groups)


@pytest.mark.parametrize(
    ("dpi", "size"), [((300, 300), (33.87, 13.55)), ((200, 100), (50.8, 40.64))]
)
def test_the_resolution_gives_the_real_size(tmp_path, dpi, size):
    Image.new("RGB", (400, 160)).save(tmp_path / "in.png", dpi=dpi)
    root = ElementTree.fromstring(ht.poster(tmp_path / "in.png").to_svg())
    found = [float(root.get(side).removesuffix("mm")) for side in ("width", "height")]
    assert found == pytest.approx(size, abs=0.01)
    assert root.get("preserveAspectRatio") == (None if dpi[0] == dpi[1] else "none")


def test_the_svg_does_not_change_with_threads_pickling_or_the_caller_s_array():
    pixels = photo(1).copy()
    result = ht.poster(pixels)
    svg = result.to_svg(threads=1)
    pixels[:] = 0
    assert pickle.loads(pickle.dumps(result)).to_svg(threads=3) == svg


def test_options_that_would_be_ignored_are_refused(tmp_path):
    result = ht.poster(INKS[None])
    with pytest.raises(ValueError, match="drop `outline_tolerance`"):
        result.to_svg(outlines="pixels", outline_tolerance=1)
    with pytest.raises(ValueError, match="drop `shapes`"):
        result.save(tmp_path / "flat.png", shapes="cutout")


@needs_rsvg
@pytest.mark.parametrize("pixels", [photo(2), soft_disc()])
def test_rendered_it_is_the_png_with_no_background_showing(pixels):
    result = ht.poster(pixels, min_area=20)
    svg = result.to_svg()
    assert "crispEdges" not in svg
    centres = render(svg, 5)[2::5, 2::5]
    assert (centres == as_rgba(result)).all(axis=2).mean() > 0.9
    assert render(svg, 2.7)[80:180, 80:180, 3].min() == 255
    assert np.array_equal(render(result.to_svg(outlines="pixels")), as_rgba(result))


@needs_rsvg
def test_no_third_colour_shows_between_stacked_neighbours():
    halves = [disc(48, 48, 40), disc(48, 48, 40) & shapely.Polygon([(0, 0), (96, 0), (0, 90)])]
    inks = np.uint8([[255, 255, 255], [0, 0, 90], [90, 0, 0]])
    for zoom in (1, 3.3):
        drawn = render(ht.poster(draw(halves, inks=inks)).to_svg(), zoom)
        inside = slice(round(22 * zoom), round(74 * zoom))
        assert drawn[inside, inside, 1].max() <= 1


def test_regions_save_as_svg_by_the_call_and_the_command(tmp_path):
    pixels, path = draw([disc(30, 30, 20), shapely.box(60, 60, 90, 90)]), tmp_path / "regions.svg"
    Image.fromarray(pixels).save(tmp_path / "in.png")
    line = ["segment", str(tmp_path / "in.png"), "-n", "3", "-o", str(path), "--shapes", "cutout"]
    assert main(line) == 0
    assert path.read_text() == ht.segment(pixels).cut(3).to_svg(shapes="cutout")
    groups = rings_of(path.read_text())
    assert list(groups) == ["region-1", "region-2", "region-3"]
    assert sorted(map(len, groups.values())) == [1, 1, 3]
