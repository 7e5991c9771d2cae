import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import as_rgba, noise, photo, small_images

from huetree.palettes.histogram import combine, even_grid, exact_histogram, gather, probe_grid


def naive_cells(pixels, bits, weights=None):
    cells = {}
    colors = as_rgba(pixels).reshape(-1, 4).astype(int)
    for color, weight in zip(
        colors, np.ones(len(colors), int) if weights is None else weights.flat, strict=True
    ):
        kind = {0: "clear", 255: "opaque"}.get(color[3], color[3] >> (8 - bits))
        _, moments = cells.setdefault((*color[:3] >> (8 - bits), kind), (color, np.zeros(5, int)))
        moments += int(weight) * np.array([1, *color])
    return [np.array(column) for column in zip(*cells.values(), strict=True)]


@given(small_images(), st.integers(4, 8), st.booleans())
def test_cells_are_those_of_a_dictionary(pixels, bits, weighted):
    weights = noise(pixels.shape[:2]).astype(np.uint16) * 256 + 1 if weighted else None
    histogram = gather(pixels, even_grid(bits), weights)
    samples, moments = naive_cells(pixels, bits, weights)
    assert np.array_equal(histogram.samples, samples)
    assert np.array_equal(histogram.moments, moments)


def test_a_table_that_grows_on_threads_loses_nothing():
    pixels = noise((700, 700, 3))
    histogram = gather(pixels, even_grid(), threads=2)
    assert len(histogram) == len(np.unique(pixels.reshape(-1, 3).astype(int) @ (1, 256, 65536)))
    assert histogram.moments.sum(axis=0).tolist() == [
        700**2,
        *pixels.sum(axis=(0, 1)),
        255 * 700**2,
    ]


def test_sums_pass_32_bits():
    histogram = gather(np.full((4200, 4200, 1), 255, np.uint8), even_grid())
    assert histogram.moments.tolist() == [[4200**2, *[255 * 4200**2] * 4]]


def test_parts_add_up_to_the_whole():
    pixels, grid = photo(), even_grid(5)
    parts = [gather(part, even_grid()) for part in (pixels[:50], pixels[50:])]
    assert np.array_equal(combine(parts, grid).moments, gather(pixels, grid).moments)


@pytest.mark.parametrize("cells", [1000, 10_000])
def test_an_adapted_grid_is_fine_where_pixels_crowd(cells):
    pixels = noise((300, 300, 3))
    pixels[100:] //= 32
    histogram = gather(pixels, probe_grid(pixels, None, cells, 20_000))
    assert (histogram.samples[:, :3] < 8).all(axis=1).sum() >= 8
    assert len(histogram) < 4096 + 2 * cells


@given(small_images())
def test_sorting_finds_the_cells_of_the_finest_grid(pixels):
    found, expected = exact_histogram(pixels), gather(pixels, even_grid()).by_color()
    assert np.array_equal(found.samples, expected.samples)
    assert np.array_equal(found.moments, expected.moments)
