import base64
import hashlib
import io
import re
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, IptcImagePlugin
from samples import adobe_rgb, chunks_of, saved, scene, with_chunks

import huetree as ht
from huetree.formats.metadata.privacy import UnsafeEditError
from huetree.formats.metadata.stripping import strip_metadata

PHOTO = scene(64, 64)
GPS, EXIF, INTEROPERABILITY, MAKER_NOTE = 0x8825, 0x8769, 0xA005, 0x927C
XMP_PREFIX = b"http://ns.adobe.com/xap/1.0/\0"
XMP = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="r"><rdf:Description
 xmlns:exif="e" xmlns:dji="d" xmlns:GPano="g" xmlns:aux="a" xmlns:ext="x"
 exif:GPSLatitude="Secret" dji:GpsLongtitude='Secret' GPano:ProjectionType="Public panorama">
 <aux:SerialNumber>Secret</aux:SerialNumber><exif:GPSAltitude/>
 <ext:LocationShown><rdf:Bag><rdf:li><ext:City>Secret</ext:City></rdf:li></rdf:Bag>
 </ext:LocationShown><ext:Event>Public</ext:Event></rdf:Description></rdf:RDF></x:xmpmeta>"""
IPTC = b"\x1c\x02\x5a\x00\x06Secret\x1c\x02\x74\x00\x06Public"
PHOTOSHOP = b"8BIM\x04\x04\0\0" + len(IPTC).to_bytes(4) + IPTC


def private_exif(note=b"Secret note", orientation=6):
    tags = Image.Exif()
    tags[0x0112], tags[0x0110], tags[0x8298] = orientation, "Secret camera", "Public copyright"
    tags[GPS] = {1: "N", 0x1C: b"Secret place"}
    tags[EXIF] = {0xA431: "Secret serial", MAKER_NOTE: note, 0x9003: "Public date"}
    tags[EXIF] |= {0xA001: 65535, INTEROPERABILITY: {1: "R03"}}
    return tags.tobytes()


def segment(marker, body):
    return bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2) + body


def jpeg(*segments):
    data = saved(PHOTO, "jpeg")
    return data[:2] + b"".join(segments) + data[2:]


def box(name, *content):
    return (8 + sum(map(len, content))).to_bytes(4) + name + b"".join(content)


def private_file(format):
    tags = {"exif": private_exif(), "xmp": XMP, "icc_profile": adobe_rgb()}
    image, more = Image.fromarray(PHOTO), [Image.fromarray(PHOTO[::-1])]
    if format == "heif":
        file = io.BytesIO()
        pillow_heif.from_pillow(image).save(file, **tags)
        return file.getvalue()
    if format == "png":
        text = (b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + XMP)
        return with_chunks(saved(image, format, **tags), text)
    if format == "tiff":
        tags = {"tiffinfo": Image.Exif()}
        tags["tiffinfo"].load(private_exif())
        tags["tiffinfo"][700] = XMP
    if "animated" in format:
        # Pillow crashes when it writes a turned AVIF animation.
        tags |= {"save_all": True, "append_images": more, "exif": private_exif(orientation=1)}
    return saved(image, format.split()[-1], lossless=True, **tags)


def shrink(data, **options):
    return ht.shrink(io.BytesIO(data), **options)


FORMATS = ["jpeg", "png", "webp", "animated webp", "tiff", "avif", "animated avif", "heif"]
FILES = {format: private_file(format) for format in FORMATS}


@pytest.mark.parametrize("quality", [30, 100])
@pytest.mark.parametrize("format", FORMATS)
def test_location_and_camera_go_and_all_else_stays(format, quality):
    data = FILES[format]
    result = shrink(data, quality=quality)
    assert data.count(b"Secret") >= 8
    assert b"Secret" not in result
    assert result.count(b"Public") == data.count(b"Public") >= 4
    assert (result.removed, result.note) == (("location", "camera data"), None)
    assert len(result) <= len(data)
    again = shrink(result, quality=quality)
    assert (again, again.removed) == (result, ())
    if format != "heif":
        tags = Image.open(io.BytesIO(result)).getexif()
        assert (tags[0x8298], GPS in tags) == ("Public copyright", False)
        assert tags.get_ifd(EXIF)[0x9003] == "Public date"


@pytest.mark.parametrize("format", FORMATS)
def test_none_keeps_everything(format):
    result = shrink(FILES[format], quality=30, strip="none")
    assert (result.count(b"Secret"), result.removed) == (FILES[format].count(b"Secret"), ())


@pytest.mark.parametrize("format", FORMATS)
def test_all_leaves_only_the_look(format):
    result = shrink(FILES[format], quality=100, strip="all")
    assert not re.search(b"Secret|Public(?! Domain)", result)
    assert (b"R03" in result) == (b"R03" in FILES[format])
    before, after = (ht.load(io.BytesIO(each), page=0) for each in (FILES[format], result))
    assert np.array_equal(before.pixels, after.pixels)
    assert before.tags.icc == after.tags.icc
    assert shrink(result, quality=100, strip="all").removed == ()


@pytest.mark.parametrize("index_first", [False, True])
def test_a_gain_map_can_still_be_found_and_loses_its_own_location(index_first):
    private, second = segment(0xE1, private_exif()), FILES["jpeg"]

    def first(size):
        place = 10 + (0 if index_first else len(private))
        entries = struct.pack(">4I4I", 0x30000, size, 0, 0, 0, len(second), max(size - place, 0), 0)
        fields = struct.pack(">HHHII HHII I", 2, 0xB001, 4, 1, 2, 0xB002, 7, 32, 38, 0)
        index = segment(0xE2, b"MPF\0MM\0*\0\0\0\x08" + fields + entries)
        return jpeg(index, private) if index_first else jpeg(private, index)

    result = shrink(first(len(first(0))) + second)
    image = Image.open(io.BytesIO(result))
    assert b"Secret" not in result
    assert [entry["Size"] for entry in image.mpinfo[0xB002]] == [
        len(result) - len(second),
        len(second),
    ]
    image.seek(1)
    assert np.array_equal(image, Image.open(io.BytesIO(second)))


def test_an_iphone_keeps_the_headroom_of_its_gain_map():
    headroom = struct.pack(">ii", 1234, 1000)
    fields = struct.pack(">H HHII HHII I", 2, 17, 2, 8, 44, 33, 10, 1, 52, 0)
    note = b"Apple iOS\0\0\x01MM" + fields + b"Secret!\0" + headroom
    result = shrink(jpeg(segment(0xE1, private_exif(note))))
    kept = Image.open(io.BytesIO(result)).getexif().get_ifd(EXIF)[MAKER_NOTE]
    assert kept == note[:14] + struct.pack(">H HHII I", 1, 33, 10, 1, 32, 0) + headroom
    assert shrink(result).removed == ()


@pytest.mark.parametrize("format", ["jpeg", "heif"])
def test_a_motion_photo_keeps_its_video_but_not_where_it_was_taken(format):
    keys = box(b"keys", bytes(8), box(b"mdta", b"com.android.model"), box(b"mdta", b"title"))
    texts = {1: b"Secret", 2: b"Title"}
    values = [box(key.to_bytes(4), box(b"data", bytes(8), text)) for key, text in texts.items()]
    about = box(b"udta", box(b"\xa9xyz", b"Secret")), box(b"meta", keys, box(b"ilst", *values))
    start = box(b"ftyp", b"isom") + box(b"mdat", b"\xff\xd8\xff\xe1 frames")
    video = start + box(b"moov", *about)
    result = shrink(FILES[format] + (video if format == "jpeg" else box(b"mpvd", video)))
    assert result[-len(video) :].startswith(start)
    assert result.endswith(b"Title")
    assert b"Secret" not in result


def test_extended_xmp_is_stripped_across_its_segments_and_inside_its_images():
    inner = b'<a GImage:Data="%b">' % base64.b64encode(FILES["jpeg"])
    whole = inner + b" " * 70_000 + XMP + b"</a>"
    prefix, cut = b"http://ns.adobe.com/xmp/extension/\0", whole.index(b"Secret") + 3
    guid = hashlib.md5(whole).hexdigest().upper().encode()
    parts = [
        segment(0xE1, prefix + guid + struct.pack(">II", len(whole), a) + whole[a:b])
        for a, b in [(0, 60_000), (cut, None), (60_000, cut)]
    ]
    result = shrink(jpeg(segment(0xE1, XMP_PREFIX + b'<a n:HasExtendedXMP="%b"/>' % guid), *parts))
    main, *rest = (body for name, body in Image.open(io.BytesIO(result)).applist if name == "APP1")
    whole = b"".join(body[len(prefix) + 40 :] for body in rest)
    assert hashlib.md5(whole).hexdigest().upper().encode() in main
    for text in whole, base64.b64decode(whole.split(b'"')[1]):
        assert b"Secret" not in text
        assert b"Public" in text


def test_iptc_loses_the_city_and_keeps_the_copyright():
    result = shrink(jpeg(segment(0xED, b"Photoshop 3.0\0" + PHOTOSHOP)))
    assert IptcImagePlugin.getiptcinfo(Image.open(io.BytesIO(result))) == {(2, 116): b"Public"}


@pytest.mark.parametrize(
    ("name", "block"),
    {"exif": private_exif(), "APP1": XMP_PREFIX + XMP, "iptc": IPTC, "8bim": PHOTOSHOP}.items(),
)
def test_imagemagick_s_copies_in_png_text_are_stripped(name, block):
    keyword, text = f"Raw profile type {name}", f"\n{name}\n{len(block):8}\n{block.hex()}\n"
    profile = (b"zTXt", keyword.encode() + b"\0\0" + zlib.compress(text.encode()))
    texts = [(b"tEXt", b"exif:GPSLatitude\0Secret"), (b"tEXt", b"model\0mine")]
    result = shrink(with_chunks(saved(PHOTO, "png"), profile, *texts))
    kept = Image.open(io.BytesIO(result)).text
    _, length, *digits = kept.pop(keyword).split()
    block = bytes.fromhex("".join(digits))
    assert (b"Secret" in block, b"Public" in block, len(block)) == (False, True, int(length))
    assert kept == {"model": "mine"}


def test_xmp_and_iptc_in_a_gif_are_stripped():
    xmp = b"!\xff\x0bXMP DataXMP" + XMP + b"\x01" + bytes(range(255, -1, -1)) + b"\0"
    iptc = b"!\xff\x0bMGKIPTC0000" + bytes([len(IPTC)]) + IPTC + b"\0"
    result = shrink(saved(PHOTO, "gif")[:-1] + xmp + iptc + b";")
    assert (b"Secret" in result, result.count(b"Public")) == (False, 3)
    assert result.endswith(b"MGKIPTC0000\x0b" + IPTC[11:] + b"\0;")


@pytest.mark.parametrize("strip", ["location", "all"])
@pytest.mark.parametrize("big", [False, True])
def test_a_geotiff_keeps_its_place_on_the_map(big, strip):
    place = {33550: (30.0, 30.0, 0.0), 33922: (0.0, 0.0, 0.0, 5e5, 4e6, 0.0)}
    items = '<Item name="EXIF_GPSLatitude">Secret</Item><Item name="SCALE">2</Item>'
    tags = [(tag, "d", len(value), value) for tag, value in place.items()]
    tags += [(272, "s", 0, "Secret camera"), (42112, "s", 0, items), (33723, 7, len(IPTC), IPTC)]
    file = io.BytesIO()
    tifffile.imwrite(file, np.stack([PHOTO, PHOTO]), bigtiff=big, byteorder=">", extratags=tags)
    result = shrink(file.getvalue(), strip=strip)
    assert b"Secret" not in result
    with tifffile.TiffFile(io.BytesIO(result)) as tiff:
        assert {tag: tiff.pages[0].tags[tag].value for tag in place} == place
        assert tiff.pages[0].tags[42112].value == '<Item name="SCALE">2</Item>'
        assert np.array_equal(tiff.asarray(), [PHOTO, PHOTO])


def test_content_credentials_stay_valid_in_place_and_leak_nothing_from_a_copy():
    store = bytes.fromhex("6332706100110010800000aa00389b71")
    data = with_chunks(saved(PHOTO, "png"), (b"caBX", store + b"exif:GPSLatitude"))
    whole = shrink(data, strip="none")
    assert (whole, "Content Credentials" in whole.note) == (data, True)
    assert b"GPS" not in shrink(data)


def raw_file(kind):
    if kind == "RAF":
        return b"FUJIFILMCCD-RAW 0201" + FILES["jpeg"]
    file, tags = io.BytesIO(), [(272, "s", 0, "Secret camera")]
    with tifffile.TiffWriter(file) as tiff:
        if kind == "DNG":
            tiff.write(PHOTO, extratags=[*tags, (50706, "B", 4, (1, 4, 0, 0))])
        else:
            tiff.write(PHOTO, subifds=1, extratags=tags)
            tiff.write(PHOTO[..., 0], photometric="cfa")
    # Sony's first directory describes no picture: rename its width and height.
    sizes = b"[\0\1]\1(?=\4\0\1\0\0\0)"
    return re.sub(sizes, b"\xff\0", file.getvalue(), count=2) if kind == "ARW" else file.getvalue()


@pytest.mark.parametrize("kind", ["DNG", "NEF", "ARW", "RAF"])
def test_camera_raw_is_left_alone_and_says_so(kind):
    result = shrink(raw_file(kind))
    assert (result, result.how, result.removed) == (raw_file(kind), "original", ())
    assert re.search("location.*camera raw", result.note)


def test_unreadable_metadata_is_left_alone_and_says_so():
    data = jpeg(segment(0xE1, XMP_PREFIX + b"<a><exif:GPSLatitude>48"))
    result = shrink(data)
    assert result == data
    assert re.search("location.*metadata cannot be read", result.note)


@pytest.mark.filterwarnings("ignore")
def test_a_damaged_chunk_goes_from_a_copy_and_stays_otherwise():
    data = with_chunks(saved(PHOTO, "png"), (b"tEXt", b"a\0Secret")).replace(b"Secret", b"Secreu")
    copy, whole = shrink(data), shrink(data, strip="none")
    assert (b"tEXt" in chunks_of(copy), copy.removed) == (False, ("damaged metadata",))
    assert whole == data
    assert "wrong checksum" in whole.note


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.sampled_from(["jpeg", "tiff", "avif"]), st.integers(2, 700), st.integers(0, 255))
def test_no_damage_to_metadata_gives_a_traceback_or_a_longer_file(format, place, value):
    data = FILES[format][:place] + bytes([value]) + FILES[format][place + 1 :]
    try:
        stripped, _ = strip_metadata(data, format, "location")
    except UnsafeEditError:
        stripped = data
    assert len(stripped) <= len(data)
