import numpy as np
import pytest
from pictures import over, photo, soft_disc
from PIL import Image
from samples import noise, scene
from ssimulacra2 import compute_ssimulacra2

import huetree as ht
from huetree.metrics.perceptual_score import compare, perceptual_score


@pytest.mark.parametrize("shape", [(8, 8), (9, 300), (61, 35), (127, 130), (259, 270)])
@pytest.mark.parametrize("colors", [6, 100])
def test_it_is_ssimulacra2(shape, colors, tmp_path):
    image = photo(1)[100 : 100 + shape[0], 100 : 100 + shape[1]]
    result, paths = (
        ht.quantize(image, min(colors, image.size // 9)).to_array(),
        [tmp_path / "a.png", tmp_path / "b.png"],
    )
    for pixels, path in zip((image, result), paths, strict=True):
        Image.fromarray(pixels).save(path)
    assert compare(image, result, 255, 2).whole == pytest.approx(
        compute_ssimulacra2(*paths), abs=0.05
    )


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


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (30, 3)])
def test_a_picture_too_small_for_ssimulacra2_is_still_judged(shape):
    grey = np.full((*shape, 1), 100, np.uint8)
    assert perceptual_score(grey, grey + 60) < 60 < perceptual_score(grey, grey + 1)


def test_alpha_is_judged_over_both_white_and_black():
    for level in (0, 255):
        faint = np.full((20, 20, 2), (level, 60), np.uint8)
        assert perceptual_score(faint, faint * np.uint8([1, 0])) < 60
    hidden = noise(9, 9, 4) * np.uint8([1, 1, 1, 0])
    assert perceptual_score(hidden, hidden * 0) > 99
    pair = soft_disc(), ht.quantize(soft_disc(), 16).to_array()
    flat = [np.rint(over(each, 255)).astype(np.uint8) for each in pair]
    assert compare(*pair, 255, 1) == compare(*flat, 255, 1)
