import pickle

import numpy as np
import pytest
from PIL import Image

import huetree as ht

ORANGE = [[0, 0, 0], [255, 136, 0]]


@pytest.mark.parametrize(
    "given",
    [["#000", "FF8800"], ORANGE, np.array(ORANGE), np.array(ORANGE) / 255, ("#000", (255, 136, 0))],
)
def test_every_spelling_gives_the_same_palette(given):
    assert np.asarray(ht.Palette(given)).dtype == np.uint8
    assert np.asarray(ht.Palette(given)).tolist() == ORANGE


def test_one_colour_with_alpha_gives_all_alpha():
    assert ht.Palette(["#102030", "#40506070"]).colors.tolist() == [
        [16, 32, 48, 255],
        [64, 80, 96, 112],
    ]


@pytest.mark.parametrize(
    "given",
    [
        [],
        [[1, 2]],
        [[0, 0, 256]],
        [[-1, 0, 0]],
        np.array([[0.0, 2.0, 0.0]]),
        ["red!"],
        5,
        np.zeros((4097, 3), int),
        np.full((1, 3), np.nan),
    ],
)
def test_what_is_no_palette_is_refused(given):
    with pytest.raises((ValueError, TypeError), match=r"palette|colour"):
        ht.Palette(given)


def test_a_palette_is_a_value():
    source = np.array(ORANGE, np.uint8)
    palette = ht.Palette(source)
    source[:] = 9
    assert pickle.loads(pickle.dumps(palette)) == palette == ht.Palette(ORANGE)
    with pytest.raises(ValueError, match="read-only"):
        palette.colors[0] = 1


@pytest.mark.parametrize("suffix", ["gpl", "hex", "pal", "act", "json", "png"])
def test_a_saved_palette_loads_in_order(tmp_path, suffix):
    palette = ht.Palette(["#ff8800", "#000000", "#123456"])
    palette.save(tmp_path / f"mine.{suffix}")
    assert ht.Palette.load(tmp_path / f"mine.{suffix}") == palette


def test_floats_mix_with_hex_codes_and_with_alpha():
    palette = ht.Palette(["#010101", (1, 0, 0.2), (0.2, 0.2, 0.2, 0.2)])
    assert palette.hex() == ["#010101", "#ff0033", "#33333333"]


def test_a_mode_p_image_gives_all_its_entries_in_order():
    image = Image.new("P", (1, 1))
    image.putpalette([255, 255, 255, 0, 0, 0, 255, 0, 0, 0, 0, 0])
    assert ht.Palette(image).hex() == ["#ffffff", "#000000", "#ff0000", "#000000"]
    pixels = np.array([[(250, 5, 5), (3, 3, 3), (255, 255, 255)]], np.uint8)
    assert ht.remap(pixels, image, dither=False).indices.tolist() == [[2, 1, 0]]
    image.info["transparency"] = 2
    assert ht.Palette(image)[:, 3].tolist() == [255, 255, 0, 255]


def test_the_padding_of_a_mode_p_image_is_dropped():
    image, inks = Image.new("P", (1, 1)), [0, 0, 0, 255, 255, 255, 0, 0, 0, 255, 0, 0]
    for padding in ([0, 0, 0] * 252, inks * 63):
        image.putpalette(inks + padding)
        assert ht.Palette(image).hex() == ["#000000", "#ffffff", "#000000", "#ff0000"]
    image.putpalette([255, 255, 255] + [0, 0, 0] * 255)
    assert ht.Palette(image).hex() == ["#ffffff", "#000000"]


@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_other_pil_images_are_no_palettes(mode):
    with pytest.raises(ValueError, match="only in mode P"):
        ht.Palette(Image.new(mode, (3, 3)))
