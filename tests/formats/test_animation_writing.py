import contextlib
import io
import shutil
import subprocess
import warnings
import weakref
from collections import namedtuple

import imagecodecs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageSequence
from samples import noise, saved

import huetree as ht
from huetree import ImageError
from huetree.formats import indexed_frames, reading
from huetree.formats.animation_writing import stream_animation
from huetree.formats.indexed_frames import IndexedFrame, IndexedFrames
from huetree.formats.picture import Tags
from huetree.formats.reading import open_image

FORMATS = ["gif", "png", "webp"]
Clip = namedtuple("Clip", "frames colors durations plays")


def film(count=8, seed=0, clear=False, size=(20, 30), durations=(40, 70, 20, 1000, 40), plays=0):
    """Frames in which a random rectangle is redrawn, over a background that may be transparent."""
    random = np.random.default_rng(seed)
    colors = np.hstack([noise(count, 3, seed=seed), np.full((count, 1), 255, np.uint8)])
    colors[:, 0] = np.arange(count)
    colors[0] *= not clear
    frames = [random.integers(0, count, size, np.uint8) * (random.random(size) < 0.5)]
    for _ in durations[1:]:
        frame, (top, left) = frames[-1].copy(), random.integers(0, size)
        patch = frame[top : top + 9, left : left + 12]
        patch[...] = random.integers(0, count, patch.shape) * (random.random(patch.shape) < 0.7)
        frame[top, left] = (int(frames[-1][top, left]) + 1) % count
        frames.append(frame)
    return Clip(frames, colors, durations, plays)


def streamed(clip, frames, format):
    timed, shape = map(IndexedFrame, frames, clip.durations), clip.frames[0].shape
    animation = IndexedFrames(timed, len(clip.frames), shape, clip.colors, clip.plays, Tags())
    return stream_animation(animation, format, threads=1)


def encode_animation(clip, format):
    return b"".join(streamed(clip, clip.frames, format))


def visible(frames):
    frames = np.array([Image.fromarray(np.asarray(frame)).convert("RGBA") for frame in frames])
    return frames * (frames[..., 3:] > 0)


def read(data, **options):
    with open_image(io.BytesIO(data), **options) as file:
        pictures, durations = zip(*file.frames(), strict=True)
        return visible(picture.pixels for picture in pictures), durations, file.decoder.plays


def through_pillow(data):
    frames = ImageSequence.Iterator(Image.open(io.BytesIO(data)))
    return visible(frame.convert("RGBA") for frame in frames)


@given(
    st.sampled_from(FORMATS),
    st.sampled_from([2, 3, 16, 200, 256]),
    st.integers(0, 99),
    st.booleans(),
    st.sampled_from([0, 1, 3]),
)
def test_frames_timing_and_plays_come_back(format, count, seed, clear, plays):
    source = film(count, seed, clear, plays=plays)
    data = encode_animation(source, format)
    frames, durations, found_plays = read(data)
    assert np.array_equal(frames, source.colors[source.frames])
    assert (durations, found_plays) == (source.durations, plays)
    assert np.array_equal(through_pillow(data), frames)


@pytest.mark.skipif(not shutil.which("gifsicle"), reason="needs gifsicle")
@pytest.mark.parametrize("clear", [False, True])
@pytest.mark.parametrize("count", [2, 64, 255])
def test_gifsicle_sees_the_same_frames(clear, count):
    source = film(count, clear=clear, size=(90, 120))
    data = encode_animation(source, "gif")
    for number, frame in enumerate(source.frames):
        command = ["gifsicle", "--unoptimize", "-", f"#{number}"]
        done = subprocess.run(command, input=data, capture_output=True, check=True)
        assert not done.stderr
        assert np.array_equal(through_pillow(done.stdout)[0], source.colors[frame])


def test_libpng_sees_the_same_soft_frames():
    source = film(20, clear=True)
    source.colors[5:9, 3] = 100
    data = encode_animation(source, "png")
    assert np.array_equal(read(data)[0], source.colors[source.frames])
    assert np.array_equal(visible(imagecodecs.apng_decode(data)), source.colors[source.frames])


@pytest.mark.parametrize("format", FORMATS)
def test_only_changes_are_stored(format):
    source = film(200, size=(120, 160), durations=[40] * 20)
    first = Clip(source.frames[:1], source.colors, [40], 0)
    assert len(encode_animation(source, format)) < 2 * len(encode_animation(first, format))


def test_rounding_of_delays_does_not_add_up():
    source = film(durations=[1000 / 30] * 30)
    assert sum(read(encode_animation(source, "gif"))[1]) == 1000
    assert read(encode_animation(source, "png"))[1] == pytest.approx(source.durations)


def test_a_gif_too_fast_for_browsers_says_so():
    with pytest.warns(UserWarning, match="under 20 ms"):
        data = encode_animation(film(durations=[1000 / 60] * 6), "gif")
    assert set(read(data)[1]) == {20}


def test_apng_blends_and_skips_its_stand_in():
    stand_in, base, veil = (
        Image.new("RGBA", (4, 4), color) for color in ("white", "red", (0, 0, 255, 128))
    )
    options = {"save_all": True, "append_images": [base, veil], "default_image": True, "blend": 1}
    frames = read(saved(stand_in, "png", **options))[0]
    assert frames[:, 0, 0].tolist() == [[255, 0, 0, 255], [127, 0, 128, 255]]


def test_a_stand_in_is_quantized_with_the_frames_and_written_back():
    white, red, blue = (Image.new("RGB", (4, 4), color) for color in ("white", "red", "blue"))
    data = saved(white, "png", save_all=True, append_images=[red, blue], default_image=True)
    for source in (io.BytesIO(data), Image.open(io.BytesIO(data))):
        animation = ht.quantize_animation(ht.quantize_animation(source))
        image = Image.open(io.BytesIO(animation.encode("png")))
        assert image.default_image
        assert image.convert("RGB").getpixel((0, 0)) == (255, 255, 255)
        for format in FORMATS:
            assert read(animation.encode(format))[0][:, 0, 0, :3].tolist() == [
                [255, 0, 0],
                [0, 0, 255],
            ]


@pytest.mark.parametrize("format", FORMATS)
def test_a_writer_holds_few_frames_at_a_time(format, monkeypatch):
    clip, taken, alive = film(durations=[40] * 30), [], []
    whole = encode_animation(clip, format)
    monkeypatch.setattr(indexed_frames, "PIXELS_PER_BATCH", 2 * clip.frames[0].size)

    def frames():
        for frame in map(np.copy, clip.frames):
            taken.append(weakref.ref(frame))
            alive.append(sum(each() is not None for each in taken))
            yield frame

    assert b"".join(streamed(clip, frames(), format)) == whole
    assert max(alive) < 9


@pytest.mark.parametrize("format", FORMATS)
def test_no_cut_loses_frames_in_silence(format):
    clip = film(size=(6, 6), durations=[40] * 3)
    data, accepted = encode_animation(clip, format), 0
    for length in range(len(data) - 4):
        with warnings.catch_warnings(record=True) as warned, contextlib.suppress(ImageError):
            warnings.simplefilter("always")
            frames = read(data[:length])[0]
            # Only a GIF can end between two frames and look whole.
            assert warned
            assert len(frames) == 3 or format == "gif"
            assert np.array_equal(frames, clip.colors[clip.frames[: len(frames)]])
            accepted += 1
    assert accepted < 12


def test_the_limits_are_of_one_frame_and_of_their_number(monkeypatch):
    with pytest.raises(ImageError, match="600 pixels are over"):
        read(encode_animation(film(), "gif"), max_pixels=599)
    assert len(read(encode_animation(film(), "gif"), max_pixels=600)[0]) == 5
    monkeypatch.setattr(reading, "MAX_FRAMES", 4)
    with pytest.raises(ImageError, match="5 frames are over"):
        read(encode_animation(film(), "png"))
