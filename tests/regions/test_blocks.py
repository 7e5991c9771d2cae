from collections import Counter

import numpy as np
import pytest
from region_twins import noise
from scipy.ndimage import gaussian_filter

import huetree as ht
from huetree.core.region_properties import total_variance
from huetree.kernels.core import leaf_order
from huetree.regions.merging.blocks import load_blocks
from huetree.regions.merging.graph import Criterion
from huetree.regions.merging.grid import Grid, GridTile

GRIDS = [((23, 30), 4, None), ((23, 30), 8, (1, 5)), ((1, 99), 4, None), ((2, 40), 4, (1, 9))]
GRIDS += [((9, 10, 13), 6, (3, 1, 1)), ((9, 10, 13), 26, None), ((9, 1, 13), 18, None)]


def borders_of(edges, owners):
    found = Counter()
    for (a, b), length in zip(owners[edges[:, :2]], edges.view(np.float32)[:, 2], strict=True):
        if a != b:
            found[min(a, b), max(a, b)] += length
    return found


@pytest.mark.parametrize(("shape", "connectivity", "spacing"), GRIDS)
def test_boxes_give_the_graph_of_pixels_after_their_merges(shape, connectivity, spacing):
    values = noise(*shape, 2) * 0.1 + (noise(*shape, 1, seed=1) < 0.05)
    labels = (1 + np.indices(shape)[-1] // 7) * (noise(*shape, seed=2) < 0.97)
    grid = Grid(len(shape), connectivity, spacing)
    tile = GridTile(grid, values, labels, ((len(shape) - 1, -1),), 0.0, 2.0, 0.01)
    pixels, pixel_rim = tile.load()
    boxes, rim, merges = load_blocks(tile, Criterion(2, 0.03, len(shape)))
    count = len(boxes.nodes)
    assert count < len(pixels.nodes) / 1.5

    owners = np.empty(len(pixels.nodes), np.int32)
    owners[boxes.nodes[:, 0]] = np.arange(count)
    leaf_order.inherit_labels(merges[: len(owners) - count], owners)
    for box, moments in enumerate(boxes.moments):
        members = pixels.moments[owners == box]
        assert np.allclose(moments, [len(members), *members[:, 1:].mean(axis=0)])
        assert np.ptp(members[:, 1]) < 0.4
        assert np.ptp(labels[labels > 0][owners == box]) == 0
    assert np.array_equal(rim, np.append(owners, np.int32(-1))[pixel_rim])
    expected = borders_of(pixels.edges, owners)
    assert borders_of(boxes.edges, np.arange(count)) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("shape", [(90, 90), (30, 30, 30)])
@pytest.mark.parametrize("grain", [0, 1])
def test_a_faint_edge_in_a_clean_image_is_followed_exactly(shape, grain):
    places = np.indices(shape) / shape[0]
    truth = np.where(places[0] < 0.2, 255, 50 * (((places - 0.6) ** 2).sum(axis=0) < 0.08))
    image = truth + grain * noise(*shape)
    labels = ht.segment(image, channel_axis=None, smoothness=1).cut(image.size // 16).labels
    assert len(np.unique(labels * 256 + truth)) == labels.max()


@pytest.mark.parametrize("dtype", ["u1", "i4", "f4", "f8"])
def test_the_variance_that_sets_the_tension_is_numpys(dtype):
    values = (noise(5, 200, 150, 2) * 100).astype(dtype) + (10**9 if dtype in ("i4", "f8") else 0)
    mask = noise(5, 200, 150, seed=1) < 0.7
    expected = values[mask].astype(float).var(axis=0).sum()
    assert total_variance(values, mask) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("side", [300, 302, 304])
def test_boxes_draw_no_seam_between_tiles(side):
    labels = ht.segment(gaussian_filter(noise(side, side), 3), smoothness=1).cut(700).labels
    for axis in (0, 1):
        density = (np.diff(labels, axis=axis) != 0).mean(axis=1 - axis)
        assert density[side // 2 - 1] < density.mean()
