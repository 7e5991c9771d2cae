import io

import imagecodecs
import numpy as np
import pytest
from PIL import Image
from samples import adobe_rgb, exif, linear_grey, noise, saved, scene, shown, with_chunks

import huetree as ht
from huetree.formats.inputs import load, load_for_palette
from huetree.formats.reading import identify
from huetree.metrics.perceptual_score import perceptual_score

PHOTO = scene(54, 128) // 3 + 80
SOFT = np.dstack([PHOTO, np.tile(np.arange(0, 512, 4).clip(0, 255).astype(np.uint8), (54, 1))])
FRAMES = [Image.fromarray(np.roll(PHOTO, shift, axis=1)) for shift in (0, 5, 10)]
CLIP = {"save_all": True, "append_images": FRAMES[1:], "duration": [30, 50, 70], "loop": 0}
FILES = {
    "photo": saved(PHOTO, "png"),
    "soft alpha": saved(SOFT, "png"),
    "grey": saved(PHOTO[..., 0], "png"),
    "grey profile": saved(PHOTO[..., 0], "png", icc_profile=linear_grey()),
    "wide": saved(PHOTO, "png", icc_profile=adobe_rgb(), dpi=(254, 254), exif=exif(6)),
    "deep": bytes(imagecodecs.png_encode(PHOTO.astype(np.uint16) * 256)),
    "one pixel": saved(noise(1, 1, 4), "png"),
    "noise": saved(noise(64, 64, 3), "png"),
    "gif": saved(PHOTO, "gif"),
    "webp": saved(SOFT, "webp", lossless=True),
    "lossy webp": saved(PHOTO, "webp"),
    "jpeg": saved(PHOTO, "jpeg", progressive=True),
    "tiff": saved(PHOTO, "tiff"),
    "animated gif": saved(FRAMES[0], "gif", **CLIP),
    "animated png": saved(FRAMES[0], "png", **CLIP),
    "animated webp": saved(FRAMES[0], "webp", lossless=True, **CLIP),
}


def shrink(data, **options):
    return ht.shrink(io.BytesIO(data), **options)


def picture(data):
    return load_for_palette(io.BytesIO(data), page=0)


@pytest.mark.parametrize("name", FILES)
def test_never_larger_never_visibly_worse_and_no_worse_the_second_time(name):
    data = FILES[name]
    once = shrink(data)
    twice = shrink(once)
    assert len(twice) <= len(once) <= len(data)
    assert identify(once) == identify(data)
    assert picture(once).tags == picture(data).tags
    assert perceptual_score(picture(data).pixels, picture(once).pixels) >= 80
    assert np.array_equal(shown(twice), shown(once))


@pytest.mark.parametrize("name", FILES)
def test_quality_100_changes_no_value(name):
    pair = FILES[name], shrink(FILES[name], quality=100)
    if name in ("deep", "wide"):
        assert np.array_equal(*(load(io.BytesIO(data)).pixels for data in pair))
    else:
        assert np.array_equal(*map(shown, pair))


def test_lower_quality_gives_fewer_bytes():
    sizes = [len(shrink(FILES["photo"], quality=quality)) for quality in (50, 75, 100)]
    assert sizes == sorted(set(sizes))


@pytest.mark.parametrize("format", ["gif", "png", "webp"])
def test_an_animation_keeps_its_timing(format):
    result = shrink(FILES[f"animated {format}"], quality=60)
    assert len(result) < len(FILES[f"animated {format}"])
    assert ht.quantize_animation(io.BytesIO(result)).durations == (30, 50, 70)


@pytest.mark.parametrize("format", ["jpeg", "mpo", "webp", "png"])
def test_the_location_goes_and_the_look_stays(format):
    tags = {"exif": exif(6, located=True), "xmp": b"<Secret/>", "icc_profile": adobe_rgb()}
    if format == "mpo":
        tags |= {"save_all": True, "append_images": FRAMES[:1]}
    data = saved(PHOTO, format, comment=b"Secret", **tags)
    result = shrink(data, quality=100)
    assert b"Secret" in data
    assert b"Secret" not in result
    assert 0x8825 not in Image.open(io.BytesIO(result)).getexif()
    assert np.array_equal(picture(result).pixels, picture(data).pixels)
    assert picture(result).tags == picture(data).tags


def test_hdr_is_only_recompressed():
    data = with_chunks(FILES["photo"], (b"cICP", bytes([9, 16, 0, 1])))
    assert np.array_equal(shown(shrink(data, quality=10)), shown(data))


@pytest.mark.parametrize("name", ["photo", "jpeg", "tiff", "animated gif"])
def test_a_damaged_file_is_refused(name):
    with pytest.raises(ht.ImageError, match="cut short"):
        shrink(FILES[name][: len(FILES[name]) * 3 // 4])


@pytest.mark.parametrize("format", ["tiff", "avif", "heif", "animated avif"])
def test_formats_that_are_not_rewritten_lose_their_location_too(format):
    import pillow_heif

    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0110] = "Secret camera"
    exif[0x8825] = {1: "N", 0x1C: b"Secret place"}
    exif[0x8769] = {0xA431: "Secret serial"}
    options = {
        "exif": exif.tobytes(),
        "xmp": b"<x:xmpmeta xmlns:x='adobe:ns:meta/'>Secret town</x:xmpmeta>",
    }
    image = Image.linear_gradient("L").convert("RGB")
    if format == "heif":
        pillow_heif.from_pillow(image).save(file, **options)
    elif format == "animated avif":
        image.save(file, "avif", save_all=True, append_images=[image.rotate(90)], **options)
    else:
        image.save(file, format, **options)
    before = file.getvalue()
    after = ht.shrink(io.BytesIO(before))
    assert before.count(b"Secret") >= 3
    assert b"Secret" not in after
    assert len(after) == len(before)
    assert np.array_equal(*(ht.read(io.BytesIO(each), page=0) for each in (before, after)))
