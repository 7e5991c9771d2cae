import io
import pickle

import imagecodecs
import numpy as np
import pytest
from PIL import Image
from PIL.ImageSequence import Iterator
from samples import (
    adobe_rgb,
    chunks_of,
    exif,
    linear_grey,
    noise,
    png_header_only,
    saved,
    scene,
    shown,
    with_chunks,
)

import huetree as ht
from huetree.formats.gif import encoding as gif
from huetree.formats.inputs import load, load_for_palette
from huetree.formats.png.chunks import join_chunks, read_chunks
from huetree.formats.reading import identify
from huetree.metrics.perceptual_score import perceptual_score

PHOTO = scene(54, 128) // 3 + 80
SOFT = np.dstack([PHOTO, np.tile(np.arange(0, 512, 4).clip(0, 255).astype(np.uint8), (54, 1))])
FRAMES = [Image.fromarray(np.roll(PHOTO + shift, shift, axis=1)) for shift in (0, 5, 10)]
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
def test_never_larger_never_visibly_worse_and_the_same_the_second_time(name):
    data = FILES[name]
    once = shrink(data)
    twice = shrink(once)
    assert len(once) <= len(data)
    assert identify(once) == identify(data)
    assert picture(once).tags == picture(data).tags
    assert perceptual_score(picture(data).pixels, picture(once).pixels) >= 80
    assert (twice, twice.how) == (once, "original")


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


def test_hdr_is_only_recompressed():
    data = with_chunks(FILES["photo"], (b"cICP", bytes([9, 16, 0, 1])))
    assert np.array_equal(shown(shrink(data, quality=10)), shown(data))


@pytest.mark.parametrize("name", ["photo", "jpeg", "tiff", "animated gif"])
def test_a_damaged_file_is_refused(name):
    with pytest.raises(ht.ImageError, match="cut short"):
        shrink(FILES[name][: len(FILES[name]) * 3 // 4])


def read_by_programs(data):
    """Each frame as Pillow gives it, and all as imagecodecs does."""
    image = Image.open(io.BytesIO(data))
    frames = [(frame.mode, np.array(frame), frame.getpalette()) for frame in Iterator(image)]
    decoded = getattr(imagecodecs, f"{identify(data)}_decode")(data)
    return frames, decoded, decoded.dtype, decoded.shape


def paletted(format, count=1, **options):
    """Frames that use few of their palette's entries. Pillow stores them whole for disposal 2."""
    indices = np.uint8([1, 3, 7, 12])[BLOCKS % 7 % 4]
    first, *rest = (Image.fromarray(np.where(9 * n == BLOCKS, 5, indices)) for n in range(count))
    for image in first, *rest:
        image.putpalette(noise(16, 3).tobytes())
    return saved(first, format, optimize=False, save_all=bool(rest), append_images=rest, **options)


def clip(frames, format, **options):
    first, *rest = map(Image.fromarray, frames)
    return saved(first, format, save_all=True, append_images=rest, duration=50, **options)


BLOCKS = np.arange(300).reshape(15, 20).repeat(4, 0).repeat(4, 1)
FEW = noise(5, 3)[BLOCKS % 7 % 5]
HIDDEN = np.dstack([np.where(BLOCKS[..., None] < 150, FEW, noise(60, 80, 3)), (BLOCKS < 150) * 255])
LOOSE = {"compress_level": 0}
HASTY = {"lossless": True, "exact": True, "method": 0, "quality": 0}
DATA_FILES = {
    "labels": saved(BLOCKS.astype(np.uint16), "png", **LOOSE),
    "16 bits that fit 8": saved((BLOCKS % 9 * 257).astype(np.uint16), "png", **LOOSE),
    "16-bit colour": bytes(imagecodecs.png_encode(PHOTO.astype(np.uint16) * 257, level=0)),
    "mask": saved(BLOCKS % 2 == 0, "png", **LOOSE),
    "grey": saved(PHOTO[..., 0], "png", **LOOSE),
    "grey and alpha": saved(np.ascontiguousarray(SOFT[..., 2:]), "png", **LOOSE),
    "grey as RGB": saved(PHOTO[..., [0, 0, 0]].copy(), "png", **LOOSE),
    "few colours": saved(FEW, "png", **LOOSE),
    "colour key": saved(FEW, "png", transparency=tuple(FEW[0, 0].tolist()), **LOOSE),
    "opaque alpha": saved(Image.fromarray(FEW).convert("RGBA"), "png", **LOOSE),
    "hidden colour": saved(HIDDEN.astype(np.uint8), "png", **LOOSE),
    "hidden colour in WebP": saved(HIDDEN.astype(np.uint8), "webp", **HASTY),
    "palette": paletted("png", transparency=3, **LOOSE),
    "palette in GIF": paletted("gif", transparency=3),
    "whole frames in GIF": paletted("gif", 3, disposal=2),
    "transparent frames in GIF": paletted("gif", 3, disposal=2, transparency=3),
    "grey frames in GIF": clip([FEW[..., 0], FEW[..., 0] * (BLOCKS % 50 > 0)], "gif", disposal=2),
    "grey frames": clip([PHOTO[..., 0], PHOTO[..., 1]], "png", **LOOSE),
    "few frames": clip([FEW, FEW[::-1]], "png", **LOOSE),
    "stand-in": clip([FEW, FEW[::-1], FEW[:, ::-1]], "png", default_image=True, **LOOSE),
    "few frames in WebP": clip([FEW, FEW[::-1]], "webp", **HASTY),
    "few frames in GIF": clip([FEW, np.where(BLOCKS[..., None] % 7, FEW, FEW[::-1])], "gif"),
}


@pytest.mark.parametrize("name", DATA_FILES)
def test_a_data_file_keeps_every_value_at_any_quality(name):
    data = DATA_FILES[name]
    result = shrink(data, quality=0)
    assert len(result) < len(data)
    assert result.how != "palette"
    np.testing.assert_equal(read_by_programs(result), read_by_programs(data))


def test_a_nine_patch_is_known_by_its_name(tmp_path):
    for name, how in [("button.9.png", "lossless"), ("button.png", "palette")]:
        (tmp_path / name).write_bytes(saved(PHOTO, "png", **LOOSE))
        assert ht.shrink(tmp_path / name, quality=50).how == how


def test_colours_are_counted_over_all_frames():
    frames = [noise(200, 3, seed=seed)[noise(40, 40) % 200] // 8 + 100 for seed in range(3)]
    assert shrink(saved(frames[0], "png"), quality=10).how != "palette"
    assert shrink(clip(frames, "png"), quality=10).how == "palette"


@pytest.mark.parametrize("format", ["png", "webp"])
def test_a_palette_version_keeps_its_orientation_as_a_tag(format):
    result = shrink(saved(PHOTO, format, lossless=True, exif=exif(6)), quality=50)
    assert result.how == "palette"
    assert Image.open(io.BytesIO(result)).getexif()[0x0112] == 6
    assert perceptual_score(PHOTO, shown(result, "RGB")) >= 50


@pytest.mark.parametrize("quality", [50, 100])
@pytest.mark.parametrize("name", ["photo", "animated png"])
def test_chunks_stay_on_their_side_of_the_pixels(name, quality):
    early = [(b"tEXt", b"mxfile\0<diagram/>"), (b"grAb", bytes(8)), (b"emPt", b"")]
    late = [(b"eXIf", exif(6)[6:]), (b"tIME", bytes([7, 230, 1, 2, 3, 4, 5]))]
    header, *pixels = read_chunks(io.BytesIO(FILES[name]))
    result = shrink(join_chunks([header, *early, *pixels, *late]) + b"more", quality=quality)
    chunks = list(read_chunks(io.BytesIO(result)))
    assert result.how == ("palette" if quality < 100 else "lossless")
    assert (chunks[1:4], chunks[-2:], result[-4:]) == (early, late, b"more")


def test_chunks_that_speak_of_pixels_follow_them_to_a_palette():
    extra = [(b"sBIT", bytes([8] * 4)), (b"bKGD", bytes(6)), (b"iDOT", bytes(28))]
    chunks = chunks_of(shrink(with_chunks(FILES["soft alpha"], *extra), quality=50))
    assert (len(chunks[b"sBIT"]), len(chunks[b"bKGD"]), b"iDOT" in chunks) == (3, 1, False)
    assert list(chunks).index(b"PLTE") < list(chunks).index(b"bKGD")


@pytest.mark.parametrize("quality", [40, 100])
def test_a_gif_keeps_its_comment_and_extensions(quality):
    extension = b"!\xff\x0bPRIVATE_1.0\x04data\0"
    data = saved(FRAMES[0], "gif", comment=b"mine", **CLIP)[:-1] + extension + b";"
    result = shrink(data, quality=quality)
    assert (result.how == "palette") == (quality < 100)
    assert Image.open(io.BytesIO(result)).info["comment"] == b"mine"
    assert result.count(extension) == result.count(b"NETSCAPE2.0") == 1


def test_a_stand_in_shares_the_palette_of_its_animation():
    data = saved(FRAMES[0], "png", **CLIP | {"default_image": True, "duration": 50})
    result = shrink(data, quality=60)
    image = Image.open(io.BytesIO(result))
    assert (result.how, image.default_image, image.n_frames) == ("palette", True, 3)
    assert perceptual_score(PHOTO, shown(result, "RGB")) >= 60


def test_a_damaged_stand_in_is_refused():
    chunks = read_chunks(io.BytesIO(DATA_FILES["stand-in"]))
    data = join_chunks((name, body[:99] if name == b"IDAT" else body) for name, body in chunks)
    with pytest.raises(ht.ImageError, match="cut short"):
        shrink(data)


def test_an_oversized_file_is_refused_before_it_is_read():
    class Measured(io.BytesIO):
        farthest = 0

        def read(self, size=-1):
            data = super().read(size)
            self.farthest = max(self.farthest, self.tell())
            return data

    file = Measured(png_header_only(40_000, 40_000) + bytes(1 << 22))
    with pytest.raises(ht.ImageError, match="over the limit"):
        ht.shrink(file)
    assert file.farthest < 1 << 20


def test_the_result_is_bytes_with_an_account():
    result = pickle.loads(pickle.dumps(shrink(FILES["photo"], quality=60)))
    assert isinstance(result, bytes)
    assert (result.how, result.removed, result.note) == ("palette", (), None)
    assert result.colors == len(Image.open(io.BytesIO(result)).getpalette()) // 3
    assert result.score == pytest.approx(perceptual_score(PHOTO, shown(result, "RGB")))


def test_a_sticker_loses_its_transparent_margins():
    colors, frames = noise(1, 8, 3)[0], np.zeros((4, 200, 200), np.uint8)
    for number, frame in enumerate(frames[:3]):
        frame[40:80, 30 * number :][:, :40] = noise(40, 40) % 8
    blocks = (
        gif.frame_control(5, disposal, 0)
        + gif.descriptor(frame.shape)
        + gif.image_data(frame.ravel())
        for frame, disposal in zip(frames, [2, 1, 2, 2], strict=True)
    )
    data = gif.screen((200, 200), colors) + b"".join(blocks) + b";"
    small = ht.shrink(io.BytesIO(data))
    assert (small.how, len(small) < 0.9 * len(data)) == ("lossless", True)
    for read in (
        lambda file: [picture.pixels for picture in ht.load_frames(file)],
        lambda file: [np.array(each) for each in Iterator(Image.open(file))][1:],
    ):
        assert np.array_equal(read(io.BytesIO(small)), read(io.BytesIO(data)))


def test_a_drawing_keeps_the_shades_of_its_edges():
    down, across = np.mgrid[-200:200, -200:200]
    ring = np.clip(3 - np.abs(np.hypot(down, across) - 150), 0, 1)[..., None]
    ink = np.dstack([(across + 200) // 20, 0 * down, (down + 200) // 20])
    data = saved(np.rint(245 - ring * (245 - ink)).astype(np.uint8), "png")
    assert ht.shrink(io.BytesIO(data), quality=79).colors < 16
    assert ht.shrink(io.BytesIO(data)).colors > 24
