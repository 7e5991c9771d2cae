import configparser
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from samples import adobe_rgb, noise, saved, shown

import huetree as ht
from huetree.formats.gif.encoding import (
    descriptor,
    frame_control,
    image_data,
    loop_extension,
    screen,
)
from huetree.jobs.load_frames import load_frames

COLORS = np.array([[255, 0, 0], [0, 255, 0], [0, 0, 255], [200, 100, 50]], np.uint8)
SIDE = 6


def image_block(indices, top=0, left=0):
    return descriptor(indices.shape, top, left) + image_data(indices.ravel())


def gif(*blocks, trailer=b";"):
    return io.BytesIO(screen((SIDE, SIDE), COLORS, background=1) + b"".join(blocks) + trailer)


def square(side, index, top=0, left=0):
    return image_block(np.full((side, side), index, np.uint8), top, left)


def frames_of(file):
    """RGBA frames, with nothing under alpha 0."""
    pixels = np.array([Image.fromarray(each.pixels).convert("RGBA") for each in load_frames(file)])
    return pixels * (pixels[..., 3:] > 0)


def composed_naively(stored):
    (first, top, left, *_), clear = stored[0], [0] * 4
    height, width = max(SIDE, top + first.shape[0]), max(SIDE, left + first.shape[1])
    canvas, frames = np.zeros((height, width, 4), np.uint8), []
    for indices, top, left, disposal, transparent in stored:
        after = canvas.copy()
        for (y, x), index in np.ndenumerate(indices):
            y, x = y + top, x + left
            if y < height and x < width:
                if index != transparent:
                    canvas[y, x] = [*(COLORS[index] if index < 4 else [0] * 3), 255]
                if disposal not in (3, 4):
                    after[y, x] = clear if disposal == 2 else canvas[y, x]
        frames.append(canvas)
        canvas = after
    return frames


sides, places = st.sampled_from([1, 3, SIDE, SIDE + 2]), st.sampled_from([0, 0, 2, SIDE + 1])
indices = st.builds(lambda h, w, seed: noise(h, w, seed=seed) % 5, sides, sides, st.integers(0, 9))
stored_frames = st.tuples(indices, places, places, st.integers(0, 5), st.none() | st.integers(0, 4))


@given(st.lists(stored_frames, min_size=1, max_size=5))
def test_frames_are_composed_as_in_a_browser(stored):
    blocks = (frame_control(5, *rest) + image_block(i, top, left) for i, top, left, *rest in stored)
    assert np.array_equal(frames_of(gif(*blocks)), composed_naively(stored))


@given(st.integers(1, 200), st.integers(1, 200), st.integers(1, 256), st.integers(1, 400))
def test_lzw_agrees_with_pillow_both_ways(height, width, count, run):
    values = noise(height * width, dtype=np.uint16).repeat(run)[: height * width] % count
    values, colors = values.astype(np.uint8).reshape(height, width), noise(256, 3)
    image = Image.fromarray(values)
    image.putpalette(colors.tobytes())
    # Pillow interlaces all but small pictures.
    assert np.array_equal(ht.read(io.BytesIO(saved(image, "gif"))), colors[values])
    ours = screen(values.shape, colors) + image_block(values) + b";"
    assert np.array_equal(shown(ours, "RGB"), colors[values])
    assert np.array_equal(ht.read(io.BytesIO(ours)), colors[values])


def test_a_graphic_control_serves_one_image():
    frames = frames_of(gif(frame_control(5, 2, 2), square(6, 0), square(2, 2), square(1, 3, 4)))
    assert frames[:, 0, 0].tolist() == [[255, 0, 0, 255], [0, 0, 255, 255], [0, 0, 255, 255]]


def test_a_pil_image_gives_the_frames_of_its_file():
    blocks = square(6, 0), frame_control(5, 2, None), square(2, 2), square(1, 3, 4)
    assert np.array_equal(frames_of(Image.open(gif(*blocks))), frames_of(gif(*blocks)))


def test_the_last_loop_count_holds_wherever_it_stands():
    file = gif(loop_extension(5), square(6, 0), loop_extension(2), square(1, 1))
    assert load_frames(file).plays == 3


@pytest.mark.parametrize(("ending", "warning"), [(b"", "no GIF trailer"), (b"\0\0x", "3 bytes")])
def test_whole_frames_are_read_without_a_trailer(ending, warning):
    with pytest.warns(UserWarning, match=warning):
        assert len(frames_of(gif(square(6, 0), square(2, 1), trailer=ending))) == 2


def test_a_cut_between_sub_blocks_is_no_missing_trailer():
    start = screen((40, 40), COLORS)
    data = start + image_block(noise(40, 40) % 4)
    with pytest.raises(ht.ImageError, match="cut short"):
        ht.read(io.BytesIO(data[: len(start) + 11 + 256]))


def test_pixels_off_the_screen_count_towards_the_limit():
    with pytest.raises(ht.ImageError, match="over the limit"):
        list(load_frames(gif(square(6, 0), square(100, 1)), max_pixels=1000))


def test_an_embedded_profile_is_kept():
    icc = adobe_rgb()
    parts = [icc[at : at + 255] for at in range(0, len(icc), 255)]
    extension = b"!\xff\x0bICCRGBG1012" + b"".join(bytes([len(each)]) + each for each in parts)
    assert ht.load(gif(extension, b"\0", square(6, 3))).tags.icc == icc


def test_a_grey_gif_stays_grey():
    ramp = np.arange(256, dtype=np.uint8).reshape(16, 16)
    assert np.array_equal(ht.read(io.BytesIO(saved(ramp, "gif"))), ramp)


def test_the_conformance_suite(data):
    # Chromium grows the screen to hold a first frame.
    grown = {"image-outside-bg", "image-overlap-bg"}
    paths = [path for path in (data / "gif-suite").glob("*.conf") if path.stem not in grown]
    assert len(paths) > 60
    for path in paths:
        case = configparser.ConfigParser(inline_comment_prefixes=None, interpolation=None)
        case.read(path, encoding="utf-8")
        frames = load_frames(path.with_suffix(".gif"))
        pixels, durations = frames_of(frames), [duration for _, duration in frames.timed()]
        names = [name for name in case["config"]["frames"].split(",") if name]
        if len(names) != len(pixels):
            # The suite joins an image without a delay to the next. Browsers show each.
            pixels = pixels[[*np.flatnonzero(durations[:-1]), -1]]
        for name, frame in zip(names, pixels, strict=False):
            expected = np.fromfile(path.with_name(case[name]["pixels"]), np.uint8).reshape(-1, 4)
            assert np.array_equal(frame.reshape(-1, 4), expected * (expected[:, 3:] > 0)), path.name
        assert len(pixels) == len(names) or not names, path.name
