import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from region_twins import coffee, images_and_masks, noise, sigma
from skimage.measure import label

import huetree as ht
from huetree.cli import main
from huetree.regions.objects.markers import _prune

NUMBERS = np.array([200, 3, 70])


@pytest.fixture(scope="module")
def scene():
    """Three noisy shapes, the number of each pixel's shape, and a short stroke in each."""
    shapes = np.zeros((60, 80), int)
    shapes[8:30, 8:50], shapes[36:55, 20:75] = 1, 2
    markers = np.zeros(shapes.shape, np.uint8)
    markers[2, 2:9], markers[10, 10:17], markers[50, 60:67] = NUMBERS
    image = (np.array([100, 20, 190])[shapes] + 30 * noise(60, 80)).astype(np.uint8)
    return image, NUMBERS[shapes], markers


@pytest.mark.parametrize("criterion", ["error", "objects"])
def test_each_region_has_the_number_of_its_marker(scene, criterion):
    image, truth, markers = scene
    regions = ht.segment(image, criterion=criterion).cut(markers=markers)
    assert np.array_equal(regions.labels, truth)
    assert (regions.count, regions.table()["label"].tolist()) == (3, [3, 70, 200])
    assert regions.sigma == pytest.approx(sigma(image, truth))


def test_clusters_reach_what_looks_like_a_marker_anywhere():
    tree = ht.cluster([[0, 90, 1, 91, 2, 0]])
    assert tree.cut(markers=[[5, 9, 0, 0, 0, 9]]).labels.tolist() == [[5, 9, 5, 9, 5, 9]]


def test_a_uniform_area_is_divided_by_distance():
    markers, expected = [4, 0, 0, 0, 0, 8, 0], [4, 4, 4, 8, 8, 8, 8]
    assert ht.segment(np.ones((1, 7))).cut(markers=[markers]).labels.tolist() == [expected]
    chain = ht.segment_graph(np.ones((7, 1)), [(node, node + 1) for node in range(6)])
    assert chain.cut(markers=markers).labels.tolist() == expected


def test_markers_grow_in_a_volume(scene):
    image, truth, markers = scene
    planes = np.stack([markers, 0 * markers, 0 * markers])
    labels = ht.segment(np.stack([image] * 3), channel_axis=None).cut(markers=planes).labels
    assert (labels == truth).all()


@pytest.mark.filterwarnings("ignore:.*(get label 0|get no region)")
@settings(max_examples=80, deadline=None, derandomize=True)
@given(images_and_masks(), st.sampled_from([4, 8]), st.integers(0, 99))
def test_every_pixel_is_connected_to_its_marker(case, connectivity, seed):
    image, mask = case
    tree = ht.segment(image, mask=mask, connectivity=connectivity, channel_axis="last")
    markers = (40 * noise(*tree.shape, seed=seed) - 34).clip(0).astype(int)
    parts = tree.cut(tree.min_count).labels if tree.min_count else 0 * markers
    marked = (markers > 0) & (parts > 0)
    if not marked.any():
        with pytest.raises(ValueError, match="marks no pixel"):
            tree.cut(markers=markers)
        return
    labels = tree.cut(markers=markers).labels
    assert np.array_equal(labels[marked], markers[marked])
    assert np.array_equal(labels > 0, np.isin(parts, parts[marked]))
    areas = label(labels, connectivity=connectivity // 4)
    assert set(areas[marked]) == set(areas[labels > 0])


def test_pruning_keeps_just_the_splits_of_clusters_with_two_seeds():
    hierarchy = ht.segment(coffee()[::30, ::30])
    tree, seeds = hierarchy._tree, (30 * noise(*hierarchy.shape) - 26).clip(0).astype(np.int32)
    expected = [0]
    for count in range(1, hierarchy.max_count):
        inside = tree.labels(count) == hierarchy.split_label(count)
        expected += [count] * (len(set(seeds[inside]) - {0}) > 1)
    pruned = _prune(tree, 1, tree.positions[seeds > 0], seeds[seeds > 0])
    assert np.array_equal(pruned.starts, tree.starts[expected])


def test_what_markers_cannot_reach_is_told():
    tree = ht.segment([[1, 3, np.nan, 7, 8]])
    with pytest.warns(UserWarning, match="2 pixels get label 0|number 6, get no region") as told:
        regions = tree.cut(markers=[[2, 0, 6, 0, 0]])
    assert (regions.labels.tolist(), regions.sigma, len(told)) == ([[2, 2, 0, 0, 0]], 1, 2)


def painted(markers, ground, colors):
    table = np.full((256, len(ground)), ground, np.uint8)
    table[NUMBERS] = colors
    return Image.fromarray(table[markers])


def indexed(markers):
    image = Image.fromarray(markers)
    image.putpalette((noise(768) * 256).astype(np.uint8).tobytes())
    return image


RGB = [(255, 0, 0), (0, 255, 0), (0, 0, 255)]
WHITE_GREY_BLACK = [(level, level, level, 255) for level in (255, 128, 0)]
FILES = {
    "grey": (Image.fromarray, NUMBERS),
    "16 bits": (lambda markers: Image.fromarray(markers * np.uint16(300)), NUMBERS * 300),
    "grey as RGBA": (lambda markers: Image.fromarray(markers).convert("RGBA"), NUMBERS),
    "indexed": (indexed, NUMBERS),
    "on black": (lambda markers: painted(markers, (0, 0, 0), RGB), [1, 2, 3]),
    "on white": (lambda markers: painted(markers, (255, 255, 255), RGB), [1, 2, 3]),
    "on a clear layer": (
        lambda markers: painted(markers, (9, 0, 9, 0), WHITE_GREY_BLACK),
        [1, 2, 3],
    ),
}


@pytest.mark.parametrize("kind", FILES)
def test_the_command_reads_markers_as_people_save_them(scene, kind, tmp_path, monkeypatch):
    (image, truth, markers), (draw, numbers) = scene, FILES[kind]
    monkeypatch.chdir(tmp_path)
    Image.fromarray(image).save("in.png")
    draw(markers).save("markers.png")
    options = ["--criterion=objects", "--markers=markers.png", "--labels=out.png"]
    assert main(["segment", "in.png", *options]) == 0
    expected = np.select([truth == number for number in NUMBERS], numbers)
    assert np.array_equal(np.asarray(Image.open("out.png")), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"markers": np.ones((5, 5), int)}, "has shape"),
        ({"markers": np.full((60, 80), -1)}, "whole numbers"),
        ({"markers": np.full((60, 80), 0.5)}, "whole numbers"),
        ({"markers": np.full((60, 80), 2**31)}, "whole numbers"),
        ({"markers": coffee()[:60, :80]}, "hard brush"),
        ({"markers": np.ones((60, 80), int), "count": 3}, "one of"),
        ({"markers": np.ones((60, 80), int), "refine": True}, "leave it out"),
        ({"markers": np.ones((60, 80), int), "min_area": 5}, "leave it out"),
    ],
)
def test_bad_markers_are_refused(scene, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ht.segment(scene[0]).cut(**options)


def test_a_single_marker_has_an_empty_adjacency(scene):
    image, _, markers = scene
    edges = ht.segment(image).cut(markers=markers == 3).adjacency()
    assert {len(column) for column in edges.values()} == {0}


def test_the_groups_of_an_svg_have_the_numbers_of_the_markers(scene):
    image, _, markers = scene
    svg = ht.segment(image).cut(markers=markers).to_svg()
    assert set(re.findall(r'id="region-(\d+)"', svg)) == set(map(str, NUMBERS))
