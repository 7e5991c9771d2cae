from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import light, noise, photo, ramp
from scipy.ndimage import uniform_filter
from scipy.optimize import nnls

import huetree as ht
from huetree.formats.color.distinct import with_alpha
from huetree.kernels.palettes.dithers.gamut_mapping import project
from huetree.palettes.dithers import Atkinson, FloydSteinberg
from huetree.palettes.dithers.mixer import Mixing
from huetree.palettes.flat_areas import flat_colors
from huetree.palettes.remap_buffers import RemapBuffers

BLACK_AND_WHITE = ["#000000", "#ffffff"]
INKS = ["#000000", "#ffffff", "#00a040", "#2030c0", "#d02020", "#f0e020", "#f08020"]


# To the right and down by so many pixels, in the order in which the kernel adds them in pairs.
NEIGHBOURS = [(1, 0), (-1, 1), (0, 1), (1, 1), (2, 0), (0, 2)]
WEIGHTS = {FloydSteinberg: np.float32([7, 3, 5, 1, 0, 0]) / 16, Atkinson: np.float32([1] * 6) / 8}


def diffused(pixels, colors, weights, strength, limit):
    """The plain loop, in the kernel's own precision and order of sums."""
    height, width = pixels.shape[:2]
    errors = np.zeros((height + 2, width + 2, 3), np.float32)
    indices, (rights, downs) = np.empty((height, width), int), np.transpose(NEIGHBOURS)
    for y, x in np.ndindex(height, width):
        kept = (pixels[y, x] == colors).all(axis=1).any()
        a, b, c, d, e, f = weights[:, None] * errors[y - downs, x - rights]
        target = pixels[y, x] + ((a + b) + (c + d) + (e + f)) * np.float32(0 if kept else strength)
        indices[y, x] = ((target - colors) ** 2).sum(axis=1).argmin()
        errors[y, x] = (target - colors[indices[y, x]]).clip(-limit, limit)
    return indices


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (150, 1), (65, 2), (131, 13), (9, 140)])
@pytest.mark.parametrize(("kind", "strength"), [(FloydSteinberg, 0.6), *product(WEIGHTS, [1.0])])
def test_the_wavefront_gives_the_result_of_the_plain_loop(shape, kind, strength):
    pixels, colors = noise((*shape, 3)), noise((9, 3), 1)
    pixels[::5, ::3] = colors[2]
    buffers = RemapBuffers.blank(pixels, with_alpha(colors), "rgb", 1)
    limit = Mixing(buffers, False).limit
    kind(strength).remap(buffers)
    assert np.array_equal(buffers.indices, diffused(pixels, colors, WEIGHTS[kind], strength, limit))


@pytest.mark.parametrize("dither", [None, "ordered"])
@pytest.mark.parametrize("space", ["oklab", "rgb", "lab"])
@pytest.mark.parametrize("grey", [40, 128, 200, 220])
def test_brightness_is_kept(grey, space, dither):
    result = ht.remap(
        np.full((200, 200), grey, np.uint8), BLACK_AND_WHITE, space=space, dither=dither
    )
    assert result.indices.mean() == pytest.approx(float(light(grey)), abs=0.02 if dither else 0.015)


@pytest.mark.parametrize("dither", [None, "ordered"])
@pytest.mark.parametrize("color", [(120, 110, 100), (200, 150, 120), (90, 130, 170)])
def test_inks_mix_to_the_colour_asked_for(color, dither):
    result = ht.remap(np.full((128, 128, 3), color, np.uint8), INKS, dither=dither)
    assert np.allclose(
        light(result).mean(axis=(0, 1)), light(color), atol=0.02 if dither is None else 0.07
    )


def test_a_colour_out_of_reach_keeps_its_luminance_and_does_not_smear():
    pixels = np.full((128, 256, 3), 128, np.uint8)
    pixels[:, :128] = 0, 255, 0
    white = ht.remap(pixels, BLACK_AND_WHITE).indices
    assert white[:, :128].mean() == pytest.approx(0.7152, abs=0.015)
    assert white[:, 131:139].mean() == pytest.approx(light(128), abs=0.03)


@pytest.mark.parametrize("dither", [None, 0.5, "ordered", "atkinson", "blue-noise"])
def test_a_pixel_that_equals_an_entry_keeps_it(dither):
    pixels, colors = photo(), np.asarray(ht.Palette(INKS))
    wanted = noise((32, 43)) % len(INKS)
    pixels[::4, ::3] = colors[wanted]
    assert np.array_equal(ht.remap(pixels, INKS, dither=dither).indices[::4, ::3], wanted)


def test_an_ordered_pixel_depends_only_on_its_colour_and_place():
    one, other = photo(), photo()
    other[40:60] = 7
    changed = (
        ht.remap(one, INKS, dither="ordered").indices
        != ht.remap(other, INKS, dither="ordered").indices
    )
    assert changed[40:60].any()
    assert not changed[:40].any()
    assert not changed[60:].any()


@pytest.mark.parametrize("dither", [None, 1, "ordered"])
@pytest.mark.parametrize("width", [256, 2048])
def test_dithering_takes_the_bands_out_of_a_gradient(width, dither):
    def blurred_error(result):
        return np.abs(uniform_filter(result.to_array()[..., 0] - ramp(64, width).astype(float), 9))

    dithered, plain = (ht.quantize(ramp(64, width), 12, dither=kind) for kind in (dither, 0))
    assert blurred_error(dithered).mean() < 0.75 * blurred_error(plain).mean()


def test_no_seam_shows_between_bands():
    pixels = np.tile(ramp(1, 800)[..., None], (1100, 1, 3))
    errors = ht.quantize(pixels, 6, dither=0.8).to_array()[..., 0] - pixels[..., 0].astype(float)
    by_row = np.abs(uniform_filter(errors, (4, 16)))[32:-4].mean(axis=1)
    assert by_row.max() < 1.25 * np.median(by_row)  # 1.7 where a band starts cold


def test_drawn_shapes_are_flat_and_the_bands_of_a_gradient_are_not():
    pixels = np.tile(ramp(1, 2048)[..., None], (64, 1, 3))
    pixels[10:14, 300:304], pixels[30:60, 900:1300] = (255, 0, 0), (0, 0, 255)
    assert flat_colors(pixels, 1).samples.tolist() == [[255, 0, 0, 255], [0, 0, 255, 255]]


@given(st.integers(1, 30), st.integers(1, 3), st.integers(0, 999))
def test_the_nearest_mix_agrees_with_least_squares(count, dimensions, seed):
    random = np.random.default_rng(seed)
    corners = random.random((count, dimensions)) @ random.random((dimensions, 3))
    points = random.random((8, 3)) * 2 - 0.5
    system = np.vstack([corners.T, np.full(count, 1e4)])
    expected = [nnls(system, np.append(point, 1e4))[0] @ corners for point in points]
    offsets = np.empty_like(points)
    project(corners, points, np.tile(np.eye(3), (8, 1, 1)), np.empty_like(corners), offsets)
    assert np.allclose(points + offsets, expected, atol=1e-4)
