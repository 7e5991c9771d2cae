import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import as_rgba, noise, over, photo, soft_disc
from skimage import color, measure
from skimage import metrics as peer

import huetree as ht
from huetree import metrics
from huetree.kernels.core.components import number_areas

ONE, OTHER = noise((300, 200, 3)), noise((300, 200, 3), 1)
DEPTHS = [lambda p: p, lambda p: p.astype(np.uint16) * 257, lambda p: p / 255, lambda p: p[..., 0]]


@pytest.mark.parametrize("depth", DEPTHS)
def test_differences_agree_with_scikit_image(depth):
    one, other = depth(ONE), depth(OTHER)
    assert metrics.mse(one, other) == pytest.approx(peer.mean_squared_error(one, other))
    assert metrics.sigma(one, other) ** 2 == pytest.approx(metrics.mse(one, other))
    assert metrics.psnr(one, other) == pytest.approx(peer.peak_signal_noise_ratio(one, other))
    assert metrics.mae(one, other) == pytest.approx(np.abs(one.astype(float) - other).mean())


@pytest.mark.parametrize("depth", DEPTHS[:3])
@pytest.mark.parametrize("formula", ["cie76", "ciede2000"])
@pytest.mark.parametrize("other", [OTHER, ONE & 0xF8, ONE[..., :1].repeat(3, axis=2)])
def test_delta_e_agrees_with_scikit_image(other, formula, depth):
    expected = getattr(color, f"deltaE_{formula}")(color.rgb2lab(ONE), color.rgb2lab(other)).mean()
    assert metrics.delta_e(depth(ONE), other, formula=formula) == pytest.approx(expected, rel=1e-3)


def test_equal_images():
    assert metrics.psnr(ONE, ONE) == math.inf
    assert metrics.delta_e(ONE, ONE) == metrics.mse(ONE, ONE) == 0
    assert metrics.delta_e(ONE, ONE, formula="ciede2000") < 1e-12


def test_a_result_is_compared_on_the_scale_and_in_the_channels_of_its_original():
    grey = photo()[..., 0]
    small = ht.quantize(grey, 8)
    expected = peer.mean_squared_error(grey, small.to_array()[..., 0])
    assert metrics.mse(grey, small) == pytest.approx(expected)
    assert metrics.mse(grey / 255, small) == pytest.approx(expected / 255**2)
    assert metrics.mse(grey.astype(float), small) == pytest.approx(expected)
    assert metrics.mse(grey.astype(np.uint16) * 257, small) == pytest.approx(expected * 257**2)
    assert metrics.mse(as_rgba(grey), small) == pytest.approx(expected)


def test_what_cannot_be_seen_is_no_error():
    assert metrics.mse(soft_disc(), as_rgba(soft_disc())) == 0
    assert metrics.mse([[1.0, math.nan]], [[3.0, 0.0]]) == 4
    small = ht.quantize(soft_disc(), 8)
    shown = [
        metrics.delta_e(over(soft_disc(), grey) / 255, over(small, grey) / 255) for grey in (0, 255)
    ]
    assert metrics.delta_e(soft_disc(), small) == pytest.approx(np.mean(shown), rel=1e-3)


def test_q_of_a_row_by_arithmetic():
    # Areas of 2, 1 and 1 pixels. Only the first has an error: 5 + 5.
    image, labels = np.uint8([[[0, 0, 0], [6, 8, 0], [9, 9, 9], [7, 7, 7]]]), [[0, 0, 1, 0]]
    total = 10**2 / (1 + math.log10(2)) + (1 / 2) ** 2 + 2 * (2 / 1) ** 2
    assert metrics.borsotti_q(image, labels) == pytest.approx(math.sqrt(3) / 40_000 * total)


def test_q_joins_diagonal_neighbours():
    total = 4**2 / (1 + math.log10(2)) + 2 * (2 / 2) ** 2
    found = metrics.borsotti_q(np.uint8([[0, 5], [5, 4]]), np.array([[2**40, 1], [1, 2**40]]))
    assert found == pytest.approx(math.sqrt(2) / 40_000 * total)


def test_q_takes_results_and_leaves_out_masked_pixels():
    small, mask = ht.quantize(photo(), 6), np.arange(128) < np.full((128, 1), 64)
    assert metrics.borsotti_q(photo(), small) == metrics.borsotti_q(photo(), small.indices)
    regions = ht.segment(photo(), mask=mask).cut(9)
    half = metrics.borsotti_q(photo()[:, :64], regions.labels[:, :64])
    assert metrics.borsotti_q(photo(), regions) == pytest.approx(half)


@given(
    st.integers(1, 20), st.integers(1, 20), st.integers(2, 4), st.booleans(), st.integers(0, 999)
)
def test_areas_are_those_of_scikit_image(height, width, kinds, diagonal, seed):
    labels, areas = (
        noise((height, width), seed) % np.uint8(kinds),
        np.empty((height, width), np.int32),
    )
    expected = measure.label(labels, background=-1, connectivity=1 + diagonal)
    assert number_areas(labels, diagonal, areas) == expected.max()
    assert np.array_equal(areas + 1, expected)


@pytest.mark.parametrize("name", ["mse", "mae", "psnr", "delta_e"])
def test_no_float_copy_is_made(name, monkeypatch):
    monkeypatch.setattr("huetree.core.threads.available_cores", lambda: 2)
    image = np.zeros((2000, 2000, 3), np.uint8)
    tracemalloc.start()
    getattr(metrics, name)(image, image[::-1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < image.nbytes / 2


@pytest.mark.parametrize(
    "call",
    [
        lambda: metrics.mse(ONE, ONE[1:]),
        lambda: metrics.psnr(ONE * 2.0, ONE * 3.0),
        lambda: metrics.delta_e(noise((4, 4, 6)), noise((4, 4, 6))),
        lambda: metrics.delta_e(ONE, ONE, formula="cie94"),
        lambda: metrics.borsotti_q(ONE, ONE[..., 0] / 2),
    ],
)
def test_what_cannot_be_measured_is_refused(call):
    with pytest.raises(ValueError, match=r"differ|peak|needs|must"):
        call()


def test_pictures_with_different_profiles_are_compared_by_their_looks(data):
    path = data / "formats/jpeg/icc_adobe_rgb.jpg"
    tagged = ht.quantize(path, 64)
    plain = ht.Indexed(tagged.indices, tagged.palette.to_srgb())
    assert metrics.delta_e(tagged, plain) == 0 < metrics.delta_e(tagged.to_array(), plain)
    assert metrics.mse(ht.read(path), tagged) == metrics.mse(path, tagged)


@pytest.mark.parametrize("stray", [1.02, -0.05, 3.0])
def test_a_stray_float_does_not_change_the_scale(stray):
    floats = ONE / 255
    floats[0, 0, 0] = stray
    expected = peer.peak_signal_noise_ratio(ONE / 255, floats, data_range=1)
    assert metrics.psnr(ONE, floats) == pytest.approx(expected)
    assert metrics.psnr(floats, ONE) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["mse", "mae", "psnr", "delta_e"])
def test_masked_pixels_are_left_out(name):
    measure, hidden = getattr(metrics, name), np.ma.array(ONE / 255)
    hidden[100:] = 1e9
    hidden[100:, :, 1] = np.ma.masked
    assert measure(hidden, OTHER) == pytest.approx(measure(ONE[:100] / 255, OTHER[:100]))
    assert measure(OTHER, hidden) == pytest.approx(measure(OTHER[:100], ONE[:100] / 255))


def test_q_leaves_out_the_masked_pixels_of_an_array():
    hidden, labels = np.ma.array(ONE), OTHER[..., 0] % 3
    hidden[100:] = np.ma.masked
    expected = metrics.borsotti_q(ONE[:100], labels[:100])
    assert metrics.borsotti_q(hidden, labels) == pytest.approx(expected)


@pytest.mark.parametrize("shape", [(1, 1), (7, 5, 3), (300, 400, 3)])
def test_differences_of_bytes_are_exact(shape):
    one, other = np.random.default_rng(0).integers(0, 256, (2, *shape), np.uint8)
    apart = one[:, ::-1].astype(int) - other
    assert ht.metrics.mse(one[:, ::-1], other) == pytest.approx(np.square(apart).mean(), 1e-12)
    assert ht.metrics.mae(one[:, ::-1], other) == pytest.approx(np.abs(apart).mean(), 1e-12)
    assert ht.metrics.mse(np.zeros(shape, np.uint8), np.full(shape, 255, np.uint8)) == 255**2
