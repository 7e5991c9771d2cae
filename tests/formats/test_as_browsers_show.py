"""Files on which specifications, libraries and browsers differ. The right result is Chromium's."""

import contextlib
import io
import struct
import warnings
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import Image
from samples import LINEAR_GAMMA, adobe_rgb, exif, noise, saved, scene, with_chunks

import huetree as ht
from huetree.formats.codecs.heif_boxes import boxes_in
from huetree.formats.picture import Tags
from huetree.formats.png.chunks import join_chunks, read_chunks
from huetree.jobs.load_frames import load_frames

PIXELS = scene(16, 24)
PNG = saved(PIXELS, "png")
TURNED_XMP = b'<rdf:Description tiff:Orientation="6"/>'
TURNED = (b"eXIf", exif(6)[6:])


def load(data):
    return ht.load(io.BytesIO(data))


def chunks(data):
    return list(read_chunks(io.BytesIO(data)))


def with_wrong_checksum(data, name):
    at = data.index(name)
    at += 4 + int.from_bytes(data[at - 4 : at])
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


@pytest.mark.parametrize(
    "data",
    [
        join_chunks([*chunks(PNG), TURNED]),
        with_chunks(PNG, (b"eXIf", exif(1)[6:]), TURNED),
        with_chunks(PNG, (b"eXIf", exif(6))),
        saved(PIXELS, "webp", exif=exif(6)),
        saved(
            PIXELS, "jpeg", exif=exif(6).replace(b"\0\3\0\0\0\1\0\6\0\0", b"\0\4\0\0\0\1\0\0\0\6")
        ),
        *(saved(PIXELS, format, xmp=TURNED_XMP) for format in ("jpeg", "webp", "avif")),
    ],
    ids=["late", "second", "prefixed", "webp", "long", "xmp-jpeg", "xmp-webp", "xmp-avif"],
)
def test_orientations_that_are_ignored(data):
    assert load(data).pixels.shape[:2] == (16, 24)


@pytest.mark.parametrize(
    ("data", "warning"),
    [
        (with_wrong_checksum(with_chunks(PNG, (b"tEXt", b"k\0v")), b"tEXt"), "tEXt"),
        (with_wrong_checksum(with_chunks(PNG, LINEAR_GAMMA), b"gAMA"), "gAMA"),
        (with_chunks(PNG, (b"iCCP", b"x\0\0garbage")), "profile"),
        (with_chunks(PNG, (b"iCCP", b"x\0\0" + zlib.compress(adobe_rgb()[:200]))), "profile"),
        (PNG[:-12], "closing chunk"),
    ],
    ids=["text", "gamma", "packed profile", "cut profile", "end"],
)
def test_a_damaged_optional_part_is_skipped_with_one_warning(data, warning):
    with pytest.warns(UserWarning, match=f"the input: .*{warning}") as warned:
        picture = load(data)
    assert (len(warned), picture.tags) == (1, Tags())
    assert np.array_equal(picture.pixels, PIXELS)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (with_wrong_checksum(PNG, b"IDAT"), "checksum"),
        (with_chunks(PNG, (b"ABCD", b"")), "critical"),
        (join_chunks([(b"CgBI", b"P\0 \6"), *chunks(PNG)]), "Apple's CgBI"),
        (join_chunks([chunks(PNG)[0], (b"IDAT", chunks(PNG)[-1][1][:99])])[:-12], "cut short"),
    ],
    ids=["checksum", "critical", "apple", "cut between chunks"],
)
def test_pngs_that_are_refused(data, cause):
    with pytest.raises(ht.ImageError, match=cause):
        load(data)


@pytest.mark.parametrize(("announced", "count"), [(0, 1), (2, 2), (2**31, 3)])
def test_an_apng_has_the_frames_that_it_announces_and_holds(announced, count):
    first, *rest = (Image.fromarray(scene(8, 8, seed)) for seed in range(3))
    stored = chunks(saved(first, "png", save_all=True, append_images=rest))
    control = struct.pack(">II", announced, 0)
    data = join_chunks((name, control if name == b"acTL" else body) for name, body in stored)
    with pytest.warns(UserWarning, match="holds 3"):
        assert len(list(load_frames(io.BytesIO(data)))) == count


@pytest.mark.parametrize(("announced", "alpha"), [(2, 0), (0xFFFFFFFF, 255)])
def test_an_opaque_apng_clears_to_transparent_unless_ffmpeg_piped_it(announced, alpha):
    first, second = (Image.new("RGB", (8, 8), "red") for _ in range(2))
    second.putpixel((3, 3), (0, 0, 255))
    stored = chunks(saved(first, "png", save_all=True, append_images=[second]))
    stored = [(name, body[:-2] + b"\1\0" if name == b"fcTL" else body) for name, body in stored]
    control = struct.pack(">II", announced, 0)
    data = join_chunks((name, control if name == b"acTL" else body) for name, body in stored)
    last = list(load_frames(io.BytesIO(data)))[-1].pixels
    assert (last[0, 0].tolist(), last[3, 3].tolist()) == ([0, 0, 0, alpha], [0, 0, 255, 255])


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}])
def test_a_jpeg_may_lack_its_end_marker_but_no_pixels(options):
    data = saved(noise(16, 24, 3), "jpeg", quality=30, **options)
    whole = load(data).pixels
    for missing in (1, 2):
        with pytest.warns(UserWarning, match="end marker"):
            assert np.array_equal(load(data[:-missing]).pixels, whole)
    for length in range(data.index(b"\xff\xda"), len(data)):
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(ht.ImageError):
            assert np.array_equal(load(data[:length]).pixels, whole), length


def test_a_deep_jpeg_is_not_called_damaged():
    data = imagecodecs.jpeg8_encode(PIXELS.astype(np.uint16) * 16, bitspersample=12)
    with pytest.raises(ht.ImageError, match="input: a JPEG of 12 bits"):
        load(data)


@pytest.mark.parametrize("starts_full", [False, True])
def test_opaque_webp_frames_leave_their_canvas_transparent(starts_full):
    frames = np.zeros((3, 32, 32, 4), np.uint8)
    frames[0] = 255 * starts_full
    for number, frame in enumerate(frames):
        frame[8:16, 8 * number :][:, :8] = 200, 0, 0, 255
    first, *rest = map(Image.fromarray, frames)
    data = bytearray(saved(first, "webp", save_all=True, append_images=rest, lossless=True))
    data[20] &= ~0x10  # libwebp sets no alpha flag if it has cropped all transparency away.
    shown = np.array([each.pixels for each in load_frames(io.BytesIO(data))])
    assert np.array_equal(shown[..., 3], frames[..., 3])


def bmp(rows, bits, masks=(0, 0, 0, 0), compression=0, profile=b"", table=b""):
    """A BMP with a version 5 header, one row high."""
    fields = (
        124,
        len(rows) * 8 // bits,
        1,
        1,
        bits,
        compression,
        len(rows),
        0,
        0,
        len(table) // 4,
        0,
    )
    header = struct.pack("<IiiHHIIiiII4I", *fields, *masks) + (b"DEBM" if profile else b"BGRs")
    header += bytes(52) + struct.pack("<3I", 124 + len(table + rows), len(profile), 0)
    return b"BM" + struct.pack("<3I", 0, 0, 138 + len(table)) + header + table + rows + profile


@pytest.mark.parametrize(
    ("data", "row"),
    [
        (bmp(b"\0\1\1\7", 8, table=b"\0\0\0\0\xff\xff\xff\0"), [[v] * 3 for v in (0, 255, 255, 0)]),
        (bmp(b"\x01\x21\0\0", 4, table=b"\0\0\0\0\1\1\1\0\2\2\2\0"), [0, 1, 2, 1, 0, 0, 0, 0]),
        (bmp(b"\x23\xf1\0\0", 16, (0xF00, 0xF0, 0xF, 0xF000), 3), [[17, 34, 51, 255], [0] * 4]),
        (bmp(b"\3\2\1\x80", 32, (0, 0, 0, 0xFF000000)), [[1, 2, 3, 128]]),
        (bmp(b"\3\2\1\x80", 32), [[1, 2, 3]]),
        (bmp(b"\xff\3\0\0", 32, (0x3FF00000, 0xFFC00, 0x3FF, 0), 3), [[0, 0, 65535]]),
    ],
    ids=["black and white", "grey nibbles", "4444", "alpha", "padding", "ten bits"],
)
def test_bmp_tables_and_masks(data, row):
    assert load(data).pixels.tolist() == [row]


def test_a_bmp_keeps_its_profile():
    assert load(bmp(bytes(12), 24, profile=adobe_rgb())).tags.icc == adobe_rgb()


def cropped_avif(left, top):
    """An AVIF whose `clap` keeps 10×6 pixels. The box takes the place of a profile as long."""
    data = saved(PIXELS, "avif", icc_profile=b"?" * 28, subsampling="4:4:4")
    crop = struct.pack(">8i", 10, 1, 6, 1, left + 5 - 12, 1, top + 3 - 8, 1)
    data = data.replace(b"colrprof" + b"?" * 28, b"clap" + crop)
    # It must be marked as essential.
    start = data.index(b"ipco") + 4
    names = [name for name, *_ in boxes_in(data, start, len(data))]
    at = data.index(bytes([names.index(b"clap") + 1]), data.index(b"ipma") + 15)
    return data[:at] + bytes([data[at] | 0x80]) + data[at + 1 :]


def test_an_avif_is_cropped_only_from_its_corner():
    whole = load(cropped_avif(2, 2)).pixels
    assert whole.shape == PIXELS.shape
    assert np.array_equal(load(cropped_avif(0, 0)).pixels, whole[:6, :10])


def test_an_avif_over_the_decoders_limit_says_so():
    data = saved(PIXELS, "avif").replace(struct.pack(">II", 24, 16), struct.pack(">II", 33000, 16))
    with pytest.raises(ht.ImageError, match="33,000×16 is over the limit of the AVIF decoder"):
        load(data)


def avif_that_plays(times):
    data = bytes(
        imagecodecs.avif_encode(np.stack([scene(64, 64, seed) for seed in (0, 1)]), speed=10)
    )
    if times:
        once, at = data.index(b"elst") + 12, data.index(b"tkhd") + 32
        length = times * int.from_bytes(data[once : once + 8])
        data = data[:at] + length.to_bytes(8) + data[at + 8 :]
    return data


@pytest.mark.parametrize("plays", [0, 1, 3])
def test_an_avif_keeps_its_number_of_plays(plays):
    assert ht.quantize_animation(io.BytesIO(avif_that_plays(plays)), 4).plays == plays


def test_a_premultiplied_heic_gets_its_colours_back():
    import pillow_heif

    file = io.BytesIO()
    pillow_heif.from_bytes("RGBa", (16, 16), bytes([50, 25, 10, 64]) * 256).save(file, quality=-1)
    assert np.allclose(load(file.getvalue()).pixels, (199, 100, 40, 64), atol=6)
