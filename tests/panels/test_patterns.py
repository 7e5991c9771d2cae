"""The named dithers, on every kind of palette and input."""

import dask.array as da
import numpy as np
import pytest
from pictures import light, noise, photo, ramp
from PIL import Image

import huetree as ht
from huetree.kernels.palettes.dithers.patterns import move_dots
from huetree.palettes.dithers.thresholds import bayer_matrix, blue_noise_matrix

BLACK_AND_WHITE = ["#000000", "#ffffff"]
MEASURED = ["#1a0d23", "#b9cacd", "#cab800", "#790900", "#00458b", "#285239"]
PATTERNS = {f"bayer{size}": bayer_matrix(size) for size in (2, 4, 8, 16)}
PATTERNS["blue-noise"] = blue_noise_matrix()


@pytest.mark.parametrize("name", PATTERNS)
def test_a_pattern_in_black_and_white_is_a_threshold_on_light(name):
    pixels, matrix = noise((70, 300)), PATTERNS[name]
    thresholds = np.tile((matrix + 0.5) / matrix.size, (35, 150))[:70, :300]
    darkness = 1 - light(pixels)
    is_clear = np.abs(darkness - thresholds) > 1.5 / 256
    indices = ht.remap(pixels, BLACK_AND_WHITE, dither=name).indices
    assert np.array_equal(indices[is_clear], (darkness < thresholds)[is_clear])


def test_void_and_cluster_agrees_with_the_plain_search():
    bell, moves = noise((8, 8)).astype(np.int32), np.int32([1] * 20 + [0, 1] * 9 + [0] * 11)
    dots, expected = np.zeros(64, bool), []
    for move in moves:
        rolled = [np.roll(bell, divmod(dot, 8), (0, 1)).ravel() for dot in np.flatnonzero(dots)]
        energies = np.ma.array(sum(rolled, np.zeros(64)), mask=dots == move)
        expected.append(energies.argmin() if move else energies.argmax())
        dots[expected[-1]] = move
    places = np.empty_like(moves)
    bell[0, 0] = 1 << 20
    move_dots(np.tile(bell, (2, 2)), np.zeros((8, 8), np.int32), 2 * moves - 1, places)
    assert places.tolist() == expected


@pytest.mark.parametrize("share", [0.03, 0.2, 0.5, 0.9])
def test_blue_noise_has_no_clumps_and_no_grid(share):
    matrix = blue_noise_matrix()
    assert np.array_equal(np.sort(matrix, axis=None), np.arange(64 * 64))
    dots = matrix < share * matrix.size
    # As a multiple of the power of white noise.
    power = np.abs(np.fft.fft2(dots - dots.mean())) ** 2 / (dots.size * dots.var())
    frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(64)] * 2))
    assert power[frequency < 0.4 * min(share, 1 - share) ** 0.5].mean() < 0.15
    assert power.max() < 40


@pytest.mark.parametrize("name", ["atkinson", *PATTERNS])
def test_threads_change_nothing(name):
    pixels = np.tile(photo(), (5, 3, 1))
    one, three = (ht.remap(pixels, MEASURED, dither=name, threads=count) for count in (1, 3))
    assert np.array_equal(one.indices, three.indices)


def test_every_name_gives_its_own_picture_on_a_fitted_palette():
    palette = ht.fit_palette(photo(), 24, dither=1)
    results = {ht.remap(photo(), palette, dither=name).indices.tobytes() for name in PATTERNS}
    assert len(results | {ht.quantize(photo(), 24, dither="atkinson").indices.tobytes()}) == 6


@pytest.mark.parametrize("name", ["bayer16", "blue-noise"])
def test_chunks_and_frames_keep_the_pattern_in_place(name):
    pixels, later = photo(), photo()
    later[70:90, 85:110] = ramp(20, 25)[..., None]
    whole = ht.remap(later, BLACK_AND_WHITE, dither=name).indices
    chunks = ht.remap(da.from_array(later, (50, 70, 3)), BLACK_AND_WHITE, dither=name)
    frames = ht.quantize_animation([pixels, later], palette=BLACK_AND_WHITE, dither=name).frames
    assert np.array_equal(chunks.indices.compute(), whole)
    assert np.array_equal(frames[1].indices, whole)


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        (False, 0),
        (np.False_, "none"),
        (True, None),
        (Image.Dither.NONE, 0),
        (Image.Dither.ORDERED, "ordered"),
        (Image.Dither.FLOYDSTEINBERG, 1),
        (ht.dithers.Ordered(4), "bayer4"),
        (ht.dithers.BlueNoise(), "blue-noise"),
        (ht.dithers.Atkinson(), "atkinson"),
    ],
)
def test_other_spellings(given, meant):
    for call, colors in ((ht.remap, MEASURED), (ht.quantize, 6)):
        assert np.array_equal(*(call(photo(8), colors, dither=each) for each in (given, meant)))


def test_an_unknown_dither_is_refused():
    for dither in ("bayer3", Image.Dither.RASTERIZE):
        with pytest.raises(ValueError, match="blue-noise"):
            ht.quantize(photo(8), dither=dither)
    with pytest.raises(ValueError, match="2, 4, 8, 16"):
        ht.dithers.Ordered(3)


@pytest.mark.parametrize("dither", [None, "atkinson", "blue-noise", "bayer16"])
@pytest.mark.parametrize("inks", [MEASURED, MEASURED[:2], ["#181818", "#f0f0f0"]])
def test_padding_takes_one_ink(inks, dither):
    for entry, background in enumerate(BLACK_AND_WHITE):
        padded = ht.resize(noise((40, 40, 3)), "120x40:pad", background=background)
        indices = ht.remap(padded, inks, dither=dither).indices
        assert (np.delete(indices, range(40, 80), axis=1) == entry).all()


def test_a_flat_primary_takes_the_ink_that_stands_for_it():
    assert (ht.remap(np.full((200, 200, 3), (255, 0, 0), np.uint8), MEASURED).indices == 3).all()


@pytest.mark.parametrize("dither", [None, 0, "atkinson", "blue-noise"])
def test_greys_take_no_dull_ink_and_a_repeated_ink_goes_unused(dither):
    inks = [*MEASURED[:4], MEASURED[0], *MEASURED[4:]]
    assert ht.remap(ramp(), inks, dither=dither).indices.max() == 1
    assert 4 not in ht.remap(photo(), inks, dither=dither).indices


@pytest.mark.parametrize("grey", [100, 160, 190])
@pytest.mark.parametrize("dither", [None, "blue-noise"])
def test_a_grey_takes_as_much_ink_on_dull_paper_as_on_white(grey, dither):
    paper = ht.remap(np.full((64, 64), grey, np.uint8), MEASURED, dither=dither).indices == 1
    assert paper.mean() == pytest.approx(float(light(grey)), abs=0.03 if dither else 0.07)
