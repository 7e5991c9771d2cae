"""Long files are never whole in memory, and WebP's frames are composed as libwebp does."""

import io
import tracemalloc

import numpy as np
import pytest
from PIL import Image, ImageSequence

import huetree as ht
from huetree.animation import packed_frames, spool
from huetree.core import file_bytes
from huetree.formats import indexed_frames
from huetree.jobs.shrink import shrink_to_file


def noise(count):
    random = np.random.default_rng(0)
    colors = random.integers(0, 256, (64, 3), np.uint8)
    return (colors[random.integers(0, 64, (96, 96))] for _ in range(count))


def peak_of(call, *arguments):
    tracemalloc.start()
    try:
        call(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("format", ["gif", "png", "webp"])
def test_memory_grows_far_less_than_the_file(format, tmp_path, monkeypatch):
    monkeypatch.setattr(packed_frames, "BYTES_IN_CACHE", 0)
    monkeypatch.setattr(spool, "BYTES_IN_MEMORY", 0)
    monkeypatch.setattr(file_bytes, "BYTES_IN_MEMORY", 1)
    monkeypatch.setattr(file_bytes, "PIECE_BYTES", 4096)
    monkeypatch.setattr(indexed_frames, "PIXELS_PER_BATCH", 1)
    monkeypatch.setattr("huetree.jobs.shrink.HEADER_BYTES", 64)
    monkeypatch.setitem(ht.formats.writing.WEBP_EFFORTS, "best", (0, 0))

    def write(animation):
        with path.open("wb") as file:
            file.writelines(animation.stream(format, effort="fast", threads=1))

    def read():
        assert all(frame.pixels.size for frame in ht.load_frames(path))

    def shrink():
        shrink_to_file(path, quality=80, strip="all", max_pixels=10**6, threads=1)[0].close()

    path, figures = tmp_path / "noise", []
    for count in (3, 4, 36):  # The first run imports what is needed.
        peaks = peak_of(write, ht.quantize_animation(noise(count))), peak_of(read), peak_of(shrink)
        figures.append([path.stat().st_size, *peaks])
    file_growth, *growths = np.subtract(figures[2], figures[1])
    assert max(growths) < file_growth / 2


@pytest.mark.parametrize("lossless", [True, False])
@pytest.mark.parametrize("alpha", [255, 0, 90])
def test_webp_frames_are_those_of_libwebp(lossless, alpha):
    frames = np.full((6, 40, 50, 4), (10, 90, 200, alpha), np.uint8)
    for number, frame in enumerate(frames):
        frame[3 * number + 1 :, 5 * number + 1 :][:15, :15] = (250, 40 * number, 0, 255)
    first, *rest = map(Image.fromarray, frames)
    options = {"lossless": lossless, "duration": [30, 40, 50, 60, 70, 80], "minimize_size": True}
    first.save(file := io.BytesIO(), "webp", save_all=True, append_images=rest, loop=3, **options)
    ours = ht.load_frames(io.BytesIO(file.getvalue()))
    theirs = [np.asarray(frame) for frame in ImageSequence.Iterator(Image.open(file))]
    assert ([duration for _, duration in ours.timed()], ours.plays) == (options["duration"], 3)
    for picture, expected in zip(ours, theirs, strict=True):
        is_seen = expected[..., -1] > 0
        assert np.array_equal(picture.pixels[is_seen], expected[is_seen])
        assert np.array_equal(picture.pixels[..., -1], expected[..., -1])
    with pytest.raises(ht.ImageError, match="cut short"):
        ht.load_frames(io.BytesIO(file.getvalue()[:-9]))
