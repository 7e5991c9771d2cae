"""Packed indices, C headers, PBM and BMP; nominal colours; and the transparent index 0."""

import io
import pickle
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import as_rgba, noise, photo, soft_disc
from PIL import Image

import huetree as ht
from huetree.cli import main

MEASURED = ["#1a0d23", "#b9cacd", "#cab800", "#790900"]
NOMINAL = ["#000000", "#ffffff", "#ffff00", "#ff0000"]
sides = st.integers(1, 35)


def indexed(count, height=5, width=11):
    indices = (noise((height, width)).astype(int) % count).astype(np.uint8)
    return ht.Indexed(indices, ht.Palette(noise((count, 3), 1)))


def unpacked(data, height, bits, bit_order="big"):
    rows = np.unpackbits(np.frombuffer(data, np.uint8).reshape(height, -1), 1, bitorder=bit_order)
    values = 1 << np.arange(bits)
    return rows.reshape(height, -1, bits) @ (values[::-1] if bit_order == "big" else values)


@given(sides, sides, st.sampled_from([1, 2, 3, 4, 5, 16, 17, 256]), st.booleans())
def test_packed_indices_come_back(height, width, count, is_msb):
    image, depths = (
        indexed(count, height, width),
        [bits for bits in (1, 2, 4, 8) if 1 << bits >= count],
    )
    assert image.encode("bin") == image.encode("bin", bits=depths[0], bit_order="msb", order="rows")
    for bits in depths:
        data = image.encode("bin", bits=bits, bit_order="msb" if is_msb else "lsb")
        assert len(data) == height * -(-width * bits // 8)
        rows = unpacked(data, height, bits, "big" if is_msb else "little")
        assert np.array_equal(rows[:, :width], image.indices)
        assert not rows[:, width:].any()


def test_planes_and_tiles():
    image = indexed(3, 16, 24)
    low, high = np.split(unpacked(image.encode("bin", order="planes"), 32, 1), 2)
    assert np.array_equal(low + 2 * high, image.indices)
    tiles = unpacked(image.encode("bin", bits=4, order="tiles"), 6, 4)
    assert np.array_equal(tiles[4], image.indices[8:, 8:16].ravel())
    planar = unpacked(image.encode("bin", order="planar-tiles"), 6 * 8, 1)
    assert np.array_equal((planar[:, :8] + 2 * planar[:, 8:]).ravel(), tiles.ravel())


@pytest.mark.parametrize(
    ("count", "format", "options", "remedy"),
    [
        (5, "bin", {"bits": 2}, "raise `bits`"),
        (300, "h", {}, "up to 256"),
        (4, "bmp", {"bits": 2}, "1, 4, 8"),
        (4, "bmp", {"order": "tiles"}, "drop `order`"),
        (4, "png", {"bits": 8}, "drop `bits`"),
        (4, "bin", {"name": "cat"}, "drop `name`"),
        (4, "bin", {"bit_order": "little"}, "'lsb'"),
        (4, "bin", {"order": "tiles"}, "multiples of 8"),
        (3, "pbm", {}, "black and white"),
    ],
)
def test_what_a_file_cannot_hold_is_refused(count, format, options, remedy):
    with pytest.raises(ValueError, match=remedy):
        indexed(count).encode(format, **options)


@pytest.mark.parametrize("compiler", ["gcc", "g++"])
def test_headers_compile_whatever_their_names(compiler, tmp_path):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    image = indexed(7)
    image.save(tmp_path / "my cat.h")
    names = ["size", "int", "8", "_", "猫", "犬", 'a*/\n#error "\\']
    (tmp_path / "more.h").write_bytes(b"".join(image.encode("h", name=name) for name in names))
    (tmp_path / "main.c").write_text("""
        #include <stdio.h>
        #include "my cat.h"
        #include "my cat.h"
        #include "more.h"
        int main(void) {
            printf("%c%c%c%c", my_cat_width, my_cat_height, my_cat_bits, my_cat_colors);
            fwrite(my_cat_palette, sizeof my_cat_palette, 1, stdout);
            return !fwrite(my_cat_data, sizeof my_cat_data, 1, stdout);
        }
    """)
    flags = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
    subprocess.run([compiler, *flags, "main.c", "-o", "main"], cwd=tmp_path, check=True)
    expected = bytes([11, 5, 4, 7]) + image.palette.colors.tobytes() + image.encode("bin")
    assert subprocess.check_output([tmp_path / "main"]) == expected


@pytest.mark.parametrize("inks", [NOMINAL[:2], NOMINAL[1::-1], MEASURED[1::-1], ["#fff"], ["#000"]])
def test_black_is_one_in_pbm(inks):
    result = ht.remap(photo()[:, :37], inks)
    shown = Image.open(io.BytesIO(result.encode("pbm")))
    assert np.array_equal(np.asarray(shown), result.to_array()[..., 1] > 128)


@given(sides, sides, st.sampled_from([(2, None, 1), (2, 8, 8), (3, None, 4), (17, None, 8)]))
def test_bmp_has_its_least_depth(height, width, case):
    count, bits, depth = case
    image = indexed(count, height, width)
    data = image.encode("bmp", bits=bits)
    assert struct.unpack_from("<I22xH", data, 2) == (len(data), depth)
    assert np.array_equal(np.asarray(Image.open(io.BytesIO(data))), image.indices)
    assert np.array_equal(ht.read(io.BytesIO(data)), image.to_array())


def test_transparency_never_reaches_a_device_unasked():
    result = pickle.loads(pickle.dumps(ht.remap(soft_disc(), NOMINAL[:2])))
    assert not result.indices.flags.writeable
    for format in ("bin", "h", "pbm", "bmp"):
        with pytest.raises(ValueError, match="background"):
            result.with_nominal(MEASURED[:2]).encode(format)
    with pytest.raises(ValueError, match="transparent_first"):
        ht.quantize(soft_disc(), 4, alpha="binary").encode("bmp")


@pytest.mark.parametrize("image", [soft_disc(), photo()], ids=["sprite", "opaque"])
def test_the_transparent_entry_can_come_first(image):
    first = {"transparent_first": True}
    fit = {"colors": 8, "alpha": "binary", **first}
    results = [
        ht.quantize(image, **fit),
        ht.quantize(image, **fit, method="median-cut"),
        ht.quantize(image, **fit, locked=["#ff00ff", "#00000000"]),
        ht.remap(image, ht.fit_palette([image, photo()], **fit), **first),
        ht.remap(image, [*NOMINAL, "#00000000", *MEASURED[:3]], **first),
        ht.remap(image, [*NOMINAL, *MEASURED[:3]], **first),
    ]
    assert results[2].palette.hex()[:2] == ["#00000000", "#ff00ff"]
    assert results[4].palette == results[5].palette
    for result in results:
        assert result.palette.colors[:, 3].tolist() == [0] + [255] * 7
        assert np.array_equal(result.indices == 0, as_rgba(image)[..., 3] < 128)
        for format in ("png", "gif", "bmp"):
            assert np.array_equal(Image.open(io.BytesIO(result.encode(format))), result.indices)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("set").mkdir()
    Image.fromarray(photo()).save("set/photo.png")
    Image.fromarray(soft_disc()).save("set/sprite.png")
    first, second = (Image.fromarray(np.roll(photo(), shift, 0)) for shift in (0, 9))
    first.save("clip.png", save_all=True, append_images=[second], duration=50)


def run(command):
    return main(["quantize", *command.split(), "-q"])


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("format", ["bin", "h", "bmp", "png", "gif", "tif", "webp"])
def test_the_command_writes_what_the_calls_do(format):
    inks = f"--palette {','.join(MEASURED)} --nominal {','.join(NOMINAL)} --dither atkinson"
    assert run(f"set/sprite.png --resize 50x30:pad --background white {inks} -o a/x.{format}") == 0
    measured = ht.remap(
        ht.resize("set/sprite.png", "50x30:pad", background="white"), MEASURED, dither="atkinson"
    )
    nominal = measured.with_nominal(NOMINAL)
    nominal.save(f"x.{format}")
    assert Path(f"x.{format}").read_bytes() == Path(f"a/x.{format}").read_bytes()
    assert nominal.palette.hex() == NOMINAL
    assert np.array_equal(nominal.indices, measured.indices)


@pytest.mark.usefixtures("folder")
def test_a_shared_set_is_fitted_at_its_new_size():
    assert (
        run("set --shared -n 16 --transparent-first --resize 32x32:fill --format bmp -o out") == 0
    )
    small = [ht.resize(f"set/{name}.png", "32x32:fill") for name in ("photo", "sprite")]
    palette = ht.fit_palette(small, 16, alpha="binary", transparent_first=True)
    for name, picture in zip(("photo", "sprite"), small, strict=True):
        expected = ht.remap(picture, palette, transparent_first=True).encode("bmp")
        assert Path(f"out/{name}.bmp").read_bytes() == expected


@pytest.mark.usefixtures("folder")
def test_weights_are_resized_with_their_picture():
    Image.fromarray(noise((128, 128, 3))).save("weights.png")
    assert run("set/photo.png -n 5 --weights weights.png --resize 60x40:pad -o x.bin --bits 8") == 0
    weights = ht.resize("weights.png", "60x40:pad", background="#000")
    expected = ht.quantize(ht.resize("set/photo.png", "60x40:pad"), 5, weights=weights)
    assert Path("x.bin").read_bytes() == expected.indices.tobytes()


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("inputs", ["set/photo.png", "set --shared", "clip.png", "set --join"])
def test_weights_of_another_size_are_refused_though_a_box_would_hide_it(inputs, capsys):
    Image.fromarray(noise((30, 90))).save("weights.png")
    assert run(f"{inputs} -n 5 --weights weights.png --resize 60x40:fill") == 1
    assert "--weights has 90×30 pixels and the image 128×128" in capsys.readouterr().err


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("format", ["pbm", "bin --bits 1"])
def test_a_palette_that_no_file_could_hold_is_one_error_before_any_work(format):
    assert run(f"set --palette {','.join(NOMINAL)} --format {format} -o out") == 2
    assert not Path("out").exists()


@pytest.mark.usefixtures("folder")
def test_index_0_is_the_only_transparency_that_an_engine_gets():
    assert run("set/sprite.png -n 16 --transparent-first -o x.bin") == 0
    keyed = ht.quantize("set/sprite.png", 16, transparent_first=True, alpha="binary")
    assert Path("x.bin").read_bytes() == keyed.encode("bin")


@pytest.mark.usefixtures("folder")
def test_nominal_colours_may_hold_the_key_colour():
    inks = "--palette 111111,eeeeee --nominal ff00ff00,000000,ffffff --transparent-first"
    assert run(f"set/sprite.png {inks} -o x.bmp") == 0
    with Image.open("x.bmp") as image:
        assert image.getpalette()[:9] == [255, 0, 255, 0, 0, 0, 255, 255, 255]


@pytest.mark.usefixtures("folder")
def test_a_device_format_may_have_any_extension_but_that_of_another():
    for name, status in {"x.raw": 0, "x.h": 2, "x.jpg": 2}.items():
        assert run(f"set/photo.png -n 4 --format bin -o {name}") == status
    assert Path("x.raw").read_bytes() == ht.quantize("set/photo.png", 4).encode("bin")


@pytest.mark.usefixtures("folder")
def test_a_device_gets_one_frame_of_an_animation(capsys):
    assert run("clip.png -n 4 -o x.bin") == 1
    assert "--page" in capsys.readouterr().err
    assert run("clip.png -n 4 --page 1 -o x.bin") == 0


@pytest.mark.usefixtures("folder")
def test_the_poster_command_writes_files_for_devices():
    command = "poster set/sprite.png -n 3 --background white --bits 4 -q -o"
    assert main([*command.split(), "out/logo.h"]) == 0
    ht.poster(ht.resize("set/sprite.png", background="white"), 3).save("logo.h", bits=4)
    assert Path("out/logo.h").read_bytes() == Path("logo.h").read_bytes()
    assert main([*command.split(), "logo.svg"]) == 2


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("format", ["gif", "png"])
def test_animations_take_the_same_options(format):
    inks = f"--palette {','.join(MEASURED)} --nominal {','.join(NOMINAL)}"
    assert run(f"clip.png {inks} --transparent-first --resize 40x20:pad -o x.{format}") == 0
    assert run(f"clip.png --transparent-first --resize 40x20:fill -o fitted.{format}") == 0
    expected = ht.quantize_animation(
        "clip.png", palette=MEASURED, transparent_first=True, resize="40x20:pad"
    ).with_nominal(NOMINAL)
    assert Path(f"x.{format}").read_bytes() == expected.encode(format)
    assert expected.palette.hex() == ["#00000000", *NOMINAL]
    assert np.array_equal(ht.read(f"x.{format}", page=1)[..., :3], expected.to_array()[1, ..., :3])
    with Image.open(f"fitted.{format}") as fitted:
        assert (fitted.size, fitted.info["transparency"]) == ((40, 20), 0)


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize(
    "options",
    [
        "--nominal 000000,ffffff",
        "--palette 000000,ffffff --nominal 000000",
        "--bits 4",
        "--format bmp --bit-order lsb",
        "--resize 80:fill",
        "--background ffffff80",
        "--alpha keep --transparent-first",
    ],
)
def test_bad_options_are_refused_before_any_work(options):
    assert run(f"set -o out {options}") == 2
    assert not Path("out").exists()
