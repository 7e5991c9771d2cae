"""The perceptual optimiser's kernels, against their definitions."""

import numpy as np
import pytest
from pictures import noise, photo, soft_disc
from scipy.ndimage import correlate, uniform_filter

import huetree as ht
from huetree.formats.color.distinct import with_alpha
from huetree.palettes.histogram import packed
from huetree.palettes.perceptual import tuning
from huetree.palettes.perceptual.masking import Masking
from huetree.palettes.perceptual.objective import Candidates, Objective
from huetree.palettes.perceptual.sample import Sample
from huetree.palettes.perceptual.tile import Pins, Tile

SHAPES = [(1, 1), (3, 200), (21, 7), (30, 190)]


def naive_gradient(pixels, colors, indices):
    """The objective, and half its slope by each pixel's entry, with the blur written out."""
    objective, masking = Objective(colors, min(pixels.shape[:2])), Masking.of(pixels, 1)
    height, width, channels = pixels.shape
    points = objective.points(pixels.reshape(-1, channels)).reshape(height, width, 4)
    errors = (objective.points(colors)[indices] - points).astype(float)
    offsets, slopes = np.abs(np.arange(-15, 16)), np.empty_like(errors)
    for axis in range(4):
        masks = masking.coarse[:, axis % 3].repeat(4, 0).repeat(4, 1)[:height, :width]
        blur = objective.decays[axis] ** (offsets[:, None] + offsets)
        blurred = correlate(masks * errors[..., axis], blur, mode="constant")
        own = masks**2 if axis % 3 else masking.fine / 255
        slopes[..., axis] = own * errors[..., axis] + objective.gains[axis] * masks * blurred
    return (errors * slopes).sum(), slopes


def picture_and_palette(shape, alpha):
    whole = np.tile(soft_disc()[30:] if alpha else photo(), (1, 3, 1))
    colors = with_alpha(ht.quantize(whole, 12, dither=0).palette.colors)
    return np.ascontiguousarray(whole[: shape[0], 3 : 3 + shape[1]]), colors


@pytest.mark.parametrize("alpha", [False, True])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_gradient_is_that_of_the_objective(shape, alpha):
    pixels, colors = picture_and_palette(shape, alpha)
    indices = ht.remap(pixels, colors, space="oklab", dither=0).indices
    objective, whole = Objective(colors, min(shape)), (slice(0, shape[0]), slice(0, shape[1]))
    tile, masking = Tile(whole, objective), Masking.of(pixels, 1)
    tile.load(packed(pixels), masking, indices, Pins(colors, colors[:0], "oklab"), whole)
    tile.load_points(masking)
    totals, entries = np.zeros((len(colors), 4, 2)), Candidates(colors, objective, False).points
    tile.sweeper.add_gradient(entries, True, np.ones(tile.indices.shape, np.float32), totals)
    expected = np.zeros((len(colors), 4))
    np.add.at(expected, indices, naive_gradient(pixels, colors, indices)[1])
    assert np.allclose(totals[..., 0], expected, atol=0.01 * np.abs(expected).max() + 1e-3)


@pytest.mark.parametrize("alpha", [False, True])
@pytest.mark.parametrize("shape", SHAPES[1:])
def test_each_sweep_lowers_the_objective(shape, alpha):
    pixels, colors = picture_and_palette(shape, alpha)
    dithers = [0, *(ht.dithers.Perceptual(sweeps, price=0) for sweeps in (1, 2, 8))]
    results = (ht.remap(pixels, colors, space="oklab", dither=dither) for dither in dithers)
    costs = [naive_gradient(pixels, colors, result.indices)[0] for result in results]
    assert costs[3] <= costs[2] <= costs[1]
    assert costs[3] < costs[0]


@pytest.mark.parametrize("shape", [*SHAPES, (300, 150)])
def test_masks_follow_the_local_variance(shape):
    grey = noise(shape) // 8 + np.uint8(100)
    masking, values = Masking.of(grey[..., None], 2), grey.astype(float)
    variance = (
        uniform_filter(values**2, 3, mode="nearest")
        - uniform_filter(values, 3, mode="nearest") ** 2
    )
    expected = 1 + 254 * (tuning.PIXEL_FLOOR / (tuning.PIXEL_FLOOR + 2 * variance)) ** 0.75
    assert np.abs(masking.fine - np.floor(expected)).max() <= 1

    padded = np.pad(values, [(0, -side % 4) for side in shape], "edge")
    means = padded.reshape(len(padded) // 4, 4, -1, 4).mean(axis=(1, 3))
    tent = np.outer([1, 2, 3, 2, 1], [1, 2, 3, 2, 1]) / 81
    variance = (
        correlate(means**2, tent, mode="nearest") - correlate(means, tent, mode="nearest") ** 2
    )
    expected = (tuning.BLOCK_FLOOR / (tuning.BLOCK_FLOOR + 2 * variance)) ** 0.375
    assert np.allclose(masking.coarse[:, 0], expected, atol=1e-3)
    assert (masking.coarse[:, 1:] == 1).all()


def test_no_seam_shows_between_tiles_or_strips():
    pixels = np.tile(np.linspace(96, 160, 2100).round().astype(np.uint8), (200, 1))
    result = ht.remap(pixels, ["#505050", "#b0b0b0"], dither=ht.dithers.Perceptual(price=0))
    errors = uniform_filter(result.to_array()[..., 0] - pixels.astype(float), 4)[8:-8, 200:-200]
    by_row = np.square(errors).mean(axis=1)
    by_column = uniform_filter(np.square(errors).mean(axis=0), 4)
    assert by_row.max() < 1.5 * np.median(by_row)
    assert np.abs(errors.mean(axis=0)).max() < 8
    assert by_column.max() < 4 * np.median(by_column)


def test_a_sample_stands_for_the_whole_and_keeps_a_rare_colour():
    pixels = np.tile(photo(1), (2, 2, 1))
    pixels[400:432, 400:432] = 0, 255, 0
    sample = Sample.of(pixels, Masking.of(pixels, 1), None, 1 << 15)
    assert 0.9 < sample.colors.size / (1 << 15) <= 1
    assert 64 * sample.areas.sum() == pytest.approx(1024**2, rel=0.1)
    assert packed(pixels[400:401, 400])[0] in sample.colors
    assert 64 * Sample.merged([sample] * 3, 1 << 15).areas.sum() == pytest.approx(
        3 * 1024**2, rel=0.15
    )
