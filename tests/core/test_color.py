import numpy as np
import pytest
from skimage.color import rgb2lab

from huetree.core.color import to_perceptual

COLORS = np.random.default_rng(0).integers(0, 256, (5000, 3), np.uint8)


def test_lab_agrees_with_scikit_image():
    assert np.abs(to_perceptual(COLORS, "lab") - rgb2lab(COLORS)).max() < 0.01


def test_oklab_of_black_white_and_red():
    found = to_perceptual(np.array([[0, 0, 0], [255, 255, 255], [255, 0, 0]], np.uint8), "oklab")
    assert np.allclose(found, [[0, 0, 0], [1, 0, 0], [0.62796, 0.22486, 0.12585]], atol=1e-5)


@pytest.mark.parametrize("deep", [COLORS.astype(np.uint16) * 257, COLORS / 255])
def test_depth_does_not_change_a_colour(deep):
    assert np.allclose(to_perceptual(deep, "oklab"), to_perceptual(COLORS, "oklab"), atol=1e-6)
