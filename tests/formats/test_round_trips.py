"""Whatever is written is read back equal, with its rights."""

import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from samples import noise, saved, scene, with_chunks

import huetree as ht
from huetree.formats.color.distinct import with_alpha
from huetree.formats.picture import Tags
from huetree.formats.writing import FORMATS, encode_indexed, encode_pixels

OWNER, ARTIST = "© 2020 Café 写真", "Studio"
XMP = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/" xmlns:dc="http://purl.org/dc/elements/1.1/"
xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:RDF><rdf:Description>
<dc:rights><rdf:Alt><rdf:li>{OWNER}</rdf:li><rdf:li>another language</rdf:li></rdf:Alt></dc:rights>
<dc:creator><rdf:Seq> <rdf:li>{ARTIST}</rdf:li> </rdf:Seq></dc:creator>
</rdf:Description></rdf:RDF></x:xmpmeta>""".encode()

# Readers take short cuts for grey ramps and for black and white.
PALETTES = {
    "random": lambda count: noise(count, 3),
    "ramp": lambda count: np.arange(count).repeat(3).reshape(-1, 3) % 256,
    "spread": lambda count: np.linspace(0, 255, count).repeat(3).reshape(-1, 3),
    "reversed": lambda count: np.linspace(255, 0, count).repeat(3).reshape(-1, 3),
    "on or off": lambda count: np.column_stack(
        [noise(count, 3), np.arange(count).clip(0, 1) * 255]
    ),
    "soft": lambda count: noise(count, 4),
}
formats, sides = sorted(set(FORMATS.values())), st.integers(1, 19)


def as_rgba(pixels):
    pixels = np.atleast_3d(pixels * np.uint8(255) if pixels.dtype == bool else pixels)
    color = np.broadcast_to(pixels[..., : 3 if pixels.shape[2] > 2 else 1], (*pixels.shape[:2], 3))
    opaque = np.full(pixels.shape[:2], np.iinfo(pixels.dtype).max)
    return np.dstack([color, opaque if pixels.shape[2] % 2 else pixels[..., -1]])


@pytest.mark.parametrize("kind", PALETTES)
@given(sides, sides, st.sampled_from([1, 2, 3, 4, 16, 17, 255, 256, 300]))
def test_indexed_pictures(kind, height, width, count):
    colors = PALETTES[kind](count).astype(np.uint8)
    indices = noise(height, width, dtype=np.uint16) % count
    for format in formats:
        try:
            data = encode_indexed(indices, colors, Tags(), format)
        except ValueError:
            assert format in ("gif", "bmp")
            assert count > 256 or colors.shape[1] == 4
            continue
        assert np.array_equal(as_rgba(ht.read(io.BytesIO(data))), with_alpha(colors)[indices])


@given(sides, sides, st.integers(1, 4), st.sampled_from([np.uint8, np.uint16]), st.booleans())
def test_plain_pixels(height, width, channels, dtype, two_levels):
    pixels = noise(height, width, channels, dtype=dtype)
    pixels = (pixels & 1) * np.iinfo(dtype).max if two_levels else pixels
    for format in formats:
        try:
            data = encode_pixels(pixels, Tags(), format)
        except ValueError:
            assert format in ("gif", "bmp") or (format, dtype) == ("webp", np.uint16)
            continue
        found, expected = as_rgba(ht.read(io.BytesIO(data))), as_rgba(pixels)
        # A GIF has one transparent entry, and so one colour under alpha 0.
        seen = expected[..., 3] > 0 if format == "gif" else ...
        assert np.array_equal(found[seen], expected[seen])
        assert np.array_equal(found[..., 3], expected[..., 3])


def rights_exif():
    fields = Image.Exif()
    fields[0x8298], fields[0x013B] = OWNER.encode(), ARTIST
    return fields.tobytes()


def rights_of(data):
    tags = ht.load(io.BytesIO(data), page=0).tags
    return tags.copyright, tags.artist


@pytest.mark.parametrize("format", ["png", "jpeg", "webp", "avif", "heic"])
@pytest.mark.parametrize("options", [{"exif": rights_exif()}, {"xmp": XMP}], ids=["exif", "xmp"])
def test_rights_are_read_and_reach_a_png(format, options):
    if format == "heic":
        import pillow_heif

        file = io.BytesIO()
        pillow_heif.from_pillow(Image.fromarray(scene())).save(file, **options)
        data = file.getvalue()
    elif format == "png" and "xmp" in options:
        data = with_chunks(saved(scene(), "png"), (b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + XMP))
    else:
        data = saved(scene(), format, **options)
    still = io.BytesIO()
    ht.quantize(io.BytesIO(data), 4).save(still, "png")
    moving = ht.quantize_animation([io.BytesIO(data), scene(seed=1)], 4).encode("png")
    for result in (still.getvalue(), moving):
        info = Image.open(io.BytesIO(result)).info
        assert rights_of(result) == (info["Copyright"], info["Author"]) == (OWNER, ARTIST)


def test_rights_in_compressed_text_chunks():
    owner = (b"iTXt", b"Copyright\0\1\0en\0\0" + zlib.compress(OWNER.encode()))
    artist = (b"zTXt", b"Author\0\0" + zlib.compress("Café".encode("latin-1")))
    assert rights_of(with_chunks(saved(scene(), "png"), owner, artist)) == (OWNER, "Café")


def test_rights_reach_every_kind_of_animation():
    first = io.BytesIO(saved(scene(), "png", exif=rights_exif()))
    animation = ht.quantize_animation([first, scene(seed=1)], 4)
    assert rights_of(animation.encode("webp")) == (OWNER, ARTIST)
    comment = Image.open(io.BytesIO(animation.encode("gif"))).info["comment"]
    assert comment.decode() == f"Copyright: {OWNER}\nAuthor: {ARTIST}"
    assert rights_of(animation.encode("gif")) == (OWNER, ARTIST)


def test_rights_that_stand_only_in_iptc():
    datasets = {116: [OWNER], 80: ["One", "Other"]}
    block = b"".join(
        struct.pack(">BBBH", 0x1C, 2, number, len(text.encode())) + text.encode()
        for number, texts in datasets.items()
        for text in texts
    )
    body = b"Photoshop 3.0\08BIM\4\4\0\0" + len(block).to_bytes(4) + block
    jpeg = saved(scene(), "jpeg")
    data = jpeg[:2] + b"\xff\xed" + (len(body) + 2).to_bytes(2) + body + jpeg[2:]
    assert rights_of(data) == (OWNER, "One; Other")


def test_rights_in_the_xmp_of_a_gif():
    extension = b"!\xff\x0bXMP DataXMP" + XMP + b"\1" + bytes(range(255, -1, -1)) + b"\0"
    assert rights_of(saved(scene(), "gif")[:-1] + extension + b";") == (OWNER, ARTIST)
