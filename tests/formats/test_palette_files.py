import contextlib
import io

import numpy as np
import pytest
from samples import noise, saved

from huetree import ImageError
from huetree.formats.palettes.palette_files import encode_palette, read_palette, write_palette

COLORS = [[255, 0, 16], [10, 171, 205], [255, 0, 16]]
FORMATS = ["gpl", "hex", "pal", "act", "ase", "css", "json", "png", "gif"]
TEXTS = [
    "GIMP Palette\nName: Mine\nColumns: 4\n#1 best\n255 0 16 red\n 10 171 205\t7 up\n255 0 16\n",
    "JASC-PAL\n0100\n3\n255 0 16\n10 171 205\n255 0 16\n",
    "ff0010\n0aabcd\nff0010",
    "# my colours\n#ff0010 red\n; note\n#0aabcd // blue\n#good idea\n#1 choice\n#ff0010\n",
    "#ff0010, #0aabcd, #ff0010",
    ";paint.net Palette File\nffff0010\nff0aabcd\nffff0010\n",
    "; Palette for Paint.NET\nffff0010\nff0aabcd\nffff0010\n",
    "#colors\n#yellow ones\nff0010; 123456 in stock\n# 123456\n0aabcd; blue\nff0010 ; 123456",
    "ff0010; 0aabcd; ff0010",
    '{"url": "a://b", // "quoted"\n "colors": ["ff0010", // red\n"0aabcd", "ff0010", // end\n]}',
    '// mine\n["#ff0010", "0aabcd", "#ff0010",\n]',
    '["#ff0010", "0aabcd", [255, 0, 16]]',
    "/* --old: #000; */\n:root {\n  --red: #ff0010;\n  --blue-1 : #0aabcd; --again:#ff0010\n}",
    '{"name": "x", "colors": ["ff0010", {"hex": "#0aabcd"}, "ff0010"]}',
]
SLIPS = ["#FFOOOO", "#ffooff red", "#GGGGGG", "#fffffg", "#F0O", "#ff 00 00", "# ff0000"]
SLIPS += ["##ff0000", "#ff0000_red", "#ff0000, #FFOOOO", "ff0000 00ffO0", "ff0000; 00ffO0"]
SLIPS += ["ff0000; 123456", "ff0000;facade", '"ff0000";"123456"']
SAVINGS = [
    str.encode,
    lambda text: text.encode("utf-8-sig"),
    lambda text: text.encode("utf-16"),
    lambda text: text.replace("\n", "\r\n\r\n").encode(),
    lambda text: ("\n" + text.replace(" ", " \t").upper()).encode(),
]


def read(data):
    return read_palette(io.BytesIO(data))


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("save", SAVINGS)
def test_text_as_people_save_it(text, save):
    assert read(save(text)).tolist() == COLORS


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("count", [1, 18, 256])
def test_order_and_duplicates_come_back(format, count, tmp_path):
    colors = noise(count, 3)
    colors[-1] = colors[0]
    write_palette(tmp_path / f"p.{format.upper()}", colors)
    assert np.array_equal(read_palette(tmp_path / f"p.{format.upper()}"), colors)


@pytest.mark.parametrize("format", ["gpl", "hex", "pal", "json", "png"])
def test_alpha_and_long_palettes_come_back(format):
    assert np.array_equal(read(encode_palette(noise(700, 4), format)), noise(700, 4))


def test_act_holds_one_transparent_entry_and_a_first_black_is_opaque():
    colors = np.array([[0, 0, 0, 0], [0, 0, 0, 255]], np.uint8)
    assert np.array_equal(read(encode_palette(colors, "act")), colors)
    assert read(bytes(768) + b"\0\2\0\0").tolist() == [[0, 0, 0]] * 2
    with pytest.raises(ValueError, match=r"use \.hex"):
        encode_palette(noise(5, 4), "act")


def test_an_image_gives_its_colours_in_reading_order():
    assert read(saved(np.array([COLORS], np.uint8), "png")).tolist() == COLORS[:2]
    with pytest.raises(ImageError, match="too many"):
        read(saved(noise(99, 99, 3), "png"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "0 colours"),
        ("ff0000\n#ff00z0\n", "line 2"),
        ("ff0000\n#ff000\n", "line 2"),
        *((f"#000000\n{slip}\n#ffffff\n", "line 2") for slip in SLIPS),
        ("FFFF0000\nFF00FF00\n", "alpha first or last"),
        ("ff0000 00ff0 0000ff\n", "line 1"),
        ("#256 colours\nff0000\n", "colour or a comment"),
        ("255 128 100\n", "line 1"),
        ("GIMP Palette\n1 2 300\n", "line 2"),
        ("JASC-PAL\n0100\n2\n1 2 3\n", "promises 2"),
        ("[[1.0, 0.5, 0.0]]", "whole numbers"),
        ("[" * 100_000, "not valid JSON"),
        ("000000\n" * 4097, "4,097 colours"),
    ],
    ids=lambda value: value[:20],
)
def test_mistakes_are_named(text, cause):
    with pytest.raises(ImageError, match=cause):
        read(text.encode())


@pytest.mark.filterwarnings("ignore")
def test_fuzzed_files_give_a_palette_or_an_image_error():
    random = np.random.default_rng(0)
    seeds = [encode_palette(noise(6, 3), format) for format in FORMATS] + [*map(str.encode, TEXTS)]
    seeds += [b"RIFF\x18\0\0\0PAL data\x0c\0\0\0\0\3\2\0abc\0def\0"]
    seeds += [b"ASEF\0\1\0\0\0\0\0\1\0\1\0\0\0\x16\0\1\0\0RGB " + b"?\0\0\0" * 3 + b"\0\0"]
    for seed in seeds:
        assert len(read(seed)) > 0
        for _ in range(150):
            start, length = random.integers(len(seed)), random.integers(4)
            data = seed[:start] + random.bytes(random.integers(4)) + seed[start + length :]
            with contextlib.suppress(ImageError):
                colors = read(data[: random.integers(len(data) * 4)])
                assert (colors.dtype, colors.shape[1] in (3, 4)) == (np.uint8, True)


def test_real_files_of_one_palette_agree(data):
    folder = data / "formats/palettes"
    for pair in [("pear36.hex", "pear36-sep-rn.gpl"), ("arne-v20-16.act", "riff_arne-v20-16.pal")]:
        assert np.array_equal(*(read_palette(folder / name) for name in pair))


def test_our_own_translucent_reds_are_not_taken_for_alpha_first():
    reds = np.array([[255, 0, 0, 128], [255, 9, 9, 0]], np.uint8)
    assert np.array_equal(read(encode_palette(reds, "txt")), reds)


def test_stored_palettes_open_whole(data):
    paths = sorted((data / "stored").glob("palette.*"))
    expected = [
        list(bytes.fromhex(code)) for code in (data / "stored/palette.hex").read_text().split()
    ]
    assert (len(paths), len(expected)) == (7, 12)
    for path in paths:
        assert read_palette(path).tolist() == expected, path.name


@pytest.mark.parametrize("value", ["white", "rgb(1 2 3)", "#ffooff", "123456", "4px"])
def test_css_that_is_not_all_hex_colours_is_refused(value):
    with pytest.raises(ImageError, match="--b is"):
        read(f":root {{ --a: #123; --b: {value} }}".encode())


def test_adobe_swatches_byte_for_byte():
    expected = bytes.fromhex("41534546 00010000 00000001 0001 00000024 0008")
    expected += "#ff0000\0".encode("utf-16-be") + b"RGB "
    expected += bytes.fromhex("3f800000 00000000 00000000 0002")
    assert encode_palette(np.array([[255, 0, 0]], np.uint8), "ase") == expected
    with pytest.raises(ValueError, match="no transparency"):
        encode_palette(np.array([[255, 0, 0, 9]], np.uint8), "ase")
