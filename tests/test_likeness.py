import numpy as np
import pytest
from samples import noise, scene
from scipy.ndimage import correlate1d

import huetree as ht
from huetree.kernels.metrics.similarity import differences
from huetree.metrics.perceptual_score import perceptual_score


@pytest.mark.parametrize("shape", [(7, 7), (9, 262), (40, 23)])
def test_the_kernel_agrees_with_plain_filters(shape):
    old, new = (np.float32(noise(*shape, seed=seed) / 255) for seed in (0, 1))
    bell = np.array([2, 7, 14, 17, 14, 7, 2]) / 63

    def mean(plane):
        return correlate1d(correlate1d(plane.astype(float), bell, 0), bell, 1)[3:-3, 3:-3]

    def variance(plane):
        return mean(plane**2) - mean(plane) ** 2

    structure = variance(new - old) / (2 * variance(old) + 2 * variance(new) + 0.01)
    shift, sums = np.abs(mean(new - old)), np.zeros((2, 2))
    assert differences(new + old, new - old, 0.01, sums) == pytest.approx(shift.max(), rel=1e-4)
    expected = [[kind.sum(), (kind**4).sum()] for kind in (structure, shift)]
    assert np.allclose(sums, expected, rtol=1e-3)


def test_more_colours_score_higher_on_any_number_of_threads():
    image = scene(300, 280)
    versions = [ht.quantize(image, colors, dither=0).to_array() for colors in (4, 32, 256)]
    scores = [perceptual_score(image, version, 1) for version in (*versions, image)]
    assert scores == sorted(set(scores))
    assert scores[-1] == 100
    assert perceptual_score(image, versions[1], 3) == scores[1]


def test_a_small_lost_detail_is_not_averaged_away():
    plain = np.full((1000, 1000, 3), 200, np.uint8)
    marked = plain.copy()
    marked[500:505, 500:505] = (220, 40, 40)
    assert perceptual_score(marked, plain) < 60


def test_alpha_is_judged_over_both_white_and_black():
    for level in (0, 255):
        faint = np.full((20, 20, 2), (level, 60), np.uint8)
        assert perceptual_score(faint, faint * np.uint8([1, 0])) < 60
    hidden = noise(9, 9, 4) * np.uint8([1, 1, 1, 0])
    assert perceptual_score(hidden, hidden * 0) > 99


def test_it_is_near_ssimulacra2_on_a_photo_it_was_not_fitted_to(tmp_path):
    peer = pytest.importorskip("ssimulacra2")
    from PIL import Image
    from skimage.data import astronaut

    image, paths = astronaut()[:256, 100:356], [tmp_path / "a.png", tmp_path / "b.png"]
    result = ht.quantize(image, 200).to_array()
    for pixels, path in zip((image, result), paths, strict=True):
        Image.fromarray(pixels).save(path)
    assert perceptual_score(image, result) == pytest.approx(peer.compute_ssimulacra2(*paths), abs=3)
