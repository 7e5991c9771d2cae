"""Each published method beside a plain reading of its definition."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pictures import as_rgba, in_space, noise, photo, small_images, squared_distances

import huetree as ht
from huetree.palettes.methods import Art2, KMeans, OctreeMeans

cases = given(small_images(channels=(3,)), st.integers(1, 40))


def palette_of(pixels, colors, method, **options):
    return ht.quantize(pixels, colors, method=method, **options).palette.colors.tolist()


def means(groups):
    return [np.rint(np.mean(group, axis=0)).tolist() for group in groups]


def grouped(pixels, key):
    groups = {}
    for color in pixels.reshape(-1, 3).astype(int):
        groups.setdefault(key(color), []).append(color)
    return dict(sorted(groups.items()))


def error(box):
    return ((box - box.mean(axis=0)) ** 2).sum()


@cases
def test_popularity(pixels, colors):
    cells = grouped(pixels, lambda color: tuple(color >> 4)).values()
    assert palette_of(pixels, colors, "popularity") == means(
        sorted(cells, key=len, reverse=True)[:colors]
    )


@cases
@example(noise((20, 20, 3)), 300)
def test_max_error(pixels, colors):
    counts = Counter(sorted(map(tuple, pixels.reshape(-1, 3).tolist())))
    distinct, weights = np.array(list(counts)), np.array(list(counts.values()))
    centres = [distinct[weights.argmax()].tolist()]
    while len(centres) < min(colors, len(distinct)):
        errors = squared_distances(distinct, centres).min(axis=1) * weights
        centres.append(distinct[errors.argmax()].tolist())
    assert palette_of(pixels, colors, "max-error") == centres


@cases
def test_median_cut(pixels, colors):
    boxes = [pixels.reshape(-1, 3).astype(int)]
    while len(boxes) < colors:
        sizes = [len(box) * np.ptp(box >> 3, axis=0).any() for box in boxes]
        if not max(sizes):
            break
        box = boxes[np.argmax(sizes)]
        side = (box >> 3)[:, np.ptp(box >> 3, axis=0).argmax()]
        low = side <= min(np.sort(side)[(len(side) - 1) // 2], side.max() - 1)
        boxes[np.argmax(sizes)] = box[low]
        boxes.append(box[~low])
    assert palette_of(pixels, colors, "median-cut") == means(boxes)


@pytest.mark.parametrize(("seed", "colors"), [(0, 2), (1, 5), (2, 12), (3, 20)])
def test_optimal_cut(seed, colors):
    pixels = noise((10, 12, 3), seed)
    flat, labels = pixels.reshape(-1, 3).astype(float), np.zeros(120, int)
    for new in range(1, colors):
        cuts = [
            (labels == box, flat[:, axis] > threshold)
            for box in range(new)
            for axis in range(3)
            for threshold in np.unique(flat[labels == box, axis])[:-1]
        ]
        gains = [
            error(flat[box]) - error(flat[box & far]) - error(flat[box & ~far]) for box, far in cuts
        ]
        labels[np.logical_and(*cuts[np.argmax(np.round(gains, 6))])] = new
    result = ht.quantize(pixels, colors, method="optimal-cut")
    assert np.array_equal(result.indices.reshape(-1), labels)
    assert result.palette.colors.tolist() == means(flat[labels == box] for box in range(colors))


@cases
def test_octree(pixels, colors):
    def path(color):
        return tuple(tuple(color >> bit & 1) for bit in range(7, -1, -1))

    leaves = grouped(pixels, path)
    while len(leaves) > colors:
        depth, nodes = max(map(len, leaves)), {}
        for leaf in sorted(leaves):
            nodes.setdefault(leaf[: depth - 1], []).append(leaf)
        for node, children in sorted(
            nodes.items(), key=lambda item: sum(len(leaves[leaf]) for leaf in item[1])
        ):
            folded = sorted(children, key=lambda leaf: len(leaves[leaf]))[
                : len(leaves) - colors + 1
            ]
            leaves[node] = [color for leaf in folded for color in leaves.pop(leaf)]
            if len(leaves) == colors:
                break
    assert sorted(palette_of(pixels, colors, "octree")) == sorted(means(leaves.values()))


@pytest.mark.parametrize("metric", ["euclidean", "l1", "mahalanobis"])
@pytest.mark.parametrize("iterations", [1, 4, 300])
def test_kmeans_from_a_given_start(metric, iterations):
    pixels, start = photo(16), photo(16)[3::4, 5]
    flat, centres = pixels.reshape(-1, 3).astype(float), start.astype(float)
    inverse = np.linalg.inv(np.cov(flat.T)) if metric == "mahalanobis" else np.eye(3)
    for _ in range(iterations):
        apart = flat[:, None] - centres
        distances = np.abs(apart) if metric == "l1" else apart @ inverse * apart
        labels = distances.sum(axis=2).argmin(axis=1)
        for label in set(labels):
            centres[label] = flat[labels == label].mean(axis=0)
    method = KMeans(init=start, metric=metric, iterations=iterations, tolerance=0)
    assert np.abs(palette_of(pixels, 8, method) - centres).max() <= 0.501


def test_kmeans_in_lab_ends_at_the_means_in_lab():
    result = ht.quantize(photo(), 6, method=KMeans(tolerance=0), space="lab")
    points, entries = in_space(photo().reshape(-1, 3), "lab"), in_space(result.palette, "lab")
    centres = [points[result.indices.reshape(-1) == entry].mean(axis=0) for entry in range(6)]
    assert np.abs(centres - entries).max() < 1.5


def test_exact_moves_leave_a_fixed_point_of_lloyd():
    pixels, start = np.uint8([[0, 100, 160]]), ["#323232", "#a0a0a0"]
    assert palette_of(pixels, 2, KMeans(init=start)) == [[50] * 3, [160] * 3]
    assert palette_of(pixels, 2, KMeans(init=start, update="exact")) == [[0] * 3, [130] * 3]


def test_random_starts_are_colours_of_the_image_or_of_the_cube():
    dark = photo() // 4
    own, cube = (
        np.array(palette_of(dark, 30, KMeans(init=init, iterations=0)))
        for init in ("colors", "cube")
    )
    assert len({*map(tuple, own)} & {*map(tuple, dark.reshape(-1, 3))}) == 30
    assert cube.max() > 200
    assert len(np.unique(ht.quantize(dark, 30, method=KMeans(init="cube")).indices)) < 15


def test_octree_means_is_kmeans_from_the_octree():
    start = palette_of(photo(), 20, "octree")
    assert palette_of(photo(), 20, OctreeMeans(metric="l1")) == palette_of(
        photo(), 20, KMeans(init=start, metric="l1")
    )


def naive_art2(pixels, radius):
    clusters = []
    for color in pixels.reshape(-1, 3).astype(float):
        distances = [np.linalg.norm(color - np.mean(cluster, axis=0)) for cluster in clusters]
        if distances and min(distances) <= radius:
            clusters[np.argmin(distances)].append(color)
        else:
            clusters.append([color])
    return sorted(clusters, key=len, reverse=True)


@pytest.mark.parametrize("radius", [0, 20.3, 61.7, 400])
def test_art2_with_a_given_radius(radius):
    pixels = photo(32)
    assert palette_of(pixels, 10, Art2(radius)) == means(naive_art2(pixels, radius)[:10])


def test_art2_finds_the_largest_radius_that_gives_enough():
    # Radii under 52 keep 0 and 30 apart, and those under 17.3 keep 100 and 110 apart too.
    pixels = np.uint8([[0, 30, 100, 110, 110, 255]])
    assert sorted(color[0] for color in palette_of(pixels, 4, "art2")) == [0, 30, 107, 255]


def test_som_is_an_ordered_chain_that_nears_kmeans():
    chain = np.array(palette_of(photo(), 32, "som"), float)
    steps, anywhere = (
        np.linalg.norm(np.diff(chain, axis=0), axis=1),
        np.sqrt(squared_distances(chain, chain)),
    )
    assert steps.mean() < 0.35 * anywhere.mean()
    som, kmeans = (
        ht.metrics.mse(photo(), ht.quantize(photo(), 32, method=name))
        for name in ("som", "octree-means")
    )
    assert som < 1.1 * kmeans


def test_som_finds_separate_colours():
    colors = np.uint8([[20, 20, 20], [200, 30, 30], [240, 240, 240]])
    assert np.array_equal(
        as_rgba(ht.quantize(colors[None], 6, method="som")), as_rgba(colors[None])
    )
