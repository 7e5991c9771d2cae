import tracemalloc

import numpy as np
import pytest
from pictures import distinct, noise, photo, soft_disc, squared_error

import huetree as ht


def test_one_image_gets_the_palette_of_quantize():
    for dither in (None, 0):
        assert (
            ht.fit_palette(photo(), 32, dither=dither)
            == ht.quantize(photo(), 32, dither=dither).palette
        )


def test_pieces_get_as_good_a_palette_as_the_whole():
    pieces = (photo(1)[top : top + 16] for top in range(0, 512, 16))
    palettes = ht.fit_palette(pieces, 64, space="rgb"), ht.fit_palette(photo(1), 64, space="rgb")
    parts, whole = (
        squared_error(photo(1), ht.remap(photo(1), each, space="rgb", dither=0))
        for each in palettes
    )
    assert parts < 1.03 * whole


def test_sprites_of_few_colours_keep_them_all():
    sprites = [noise((2, 3, 4), seed) | 1 for seed in range(30)]
    palette = ht.fit_palette(sprites, 200)
    assert np.array_equal(distinct(palette.colors[None]), distinct(np.concatenate(sprites)))


def test_a_stack_is_many_images_and_alpha_is_shared():
    palette = ht.fit_palette(np.stack([soft_disc(), soft_disc()[::-1]]), 16, alpha="binary")
    assert sorted(palette.colors[:, 3]) == [0, *[255] * 15]


def test_memory_does_not_grow_with_the_number_of_images():
    def peak(count):
        tracemalloc.start()
        ht.fit_palette((noise((100, 100, 3), seed) for seed in range(count)), 16)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(200) < 1.5 * peak(30)


def test_weights_compare_across_images():
    dark, pale = np.zeros((4, 4), np.uint8), np.full((4, 4), 200, np.uint8)
    weights = [np.full((4, 4), 1), np.full((4, 4), 3)]
    assert ht.fit_palette([dark, pale], 1, space="rgb", weights=weights).hex() == ["#969696"]
    with pytest.raises(ValueError, match="one for each image"):
        ht.fit_palette([dark, pale, pale], 1, weights=weights)


def test_no_image_is_an_error():
    with pytest.raises(ValueError, match="at least one"):
        ht.fit_palette([])
