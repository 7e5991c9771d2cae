import io

import numpy as np
import pytest
from PIL import Image
from samples import scene

import huetree as ht
from huetree.jobs.load_frames import load_frames


def bouncing(count=5):
    """A square that moves over a smooth background, in frames whose height is no multiple of 8."""
    frames = np.repeat(scene(45, 60)[None], count, axis=0)
    for number, frame in enumerate(frames):
        frame[10:20, 8 * number : 8 * number + 10] = scene(10, 10, seed=3)
    return frames


@pytest.mark.parametrize("dither", [None, 0, 1.0, "ordered"])
def test_what_stood_still_stands_still(dither):
    frames = bouncing()
    animation = ht.quantize_animation(frames, 8, dither=dither)
    result = animation.to_array()
    still = (frames[1:] == frames[:-1]).all(axis=-1)
    assert np.array_equal(result[1:][still], result[:-1][still])
    assert len(animation.palette) == 8
    assert np.abs(result.astype(int) - frames).mean(axis=(1, 2, 3)).max() < 30


def test_the_ordered_pattern_is_the_same_in_every_frame():
    first, *_, last = ht.quantize_animation(
        [scene(45), scene(45, seed=2), scene(45)], 6, dither="ordered"
    ).frames
    assert (first.indices == last.indices).mean() > 0.99


def test_few_colours_come_back_unchanged_whatever_their_channels():
    frames = [np.full((4, 4), 9, np.uint8), np.full((4, 4, 4), (1, 2, 3, 77), np.uint8)]
    result = ht.quantize_animation(frames).to_array()
    assert result[:, 0, 0].tolist() == [[9, 9, 9, 255], [1, 2, 3, 77]]


@pytest.mark.parametrize("format", ["gif", "png", "webp"])
def test_a_file_and_its_pil_image_keep_the_timing(format):
    animation = ht.quantize_animation(bouncing(3), 20, durations=[20, 500, 40], plays=1)
    file = io.BytesIO()
    animation.save(file, format)
    image = Image.open(io.BytesIO(file.getvalue()))
    for source in (io.BytesIO(file.getvalue()), image):
        again = ht.quantize_animation(source)
        assert (again.durations, again.plays) == ((20, 500, 40), 1)
        assert np.array_equal(again, animation)
    assert image.tell() == 0


def test_weights_apply_to_every_frame():
    frames, weights = bouncing(), np.zeros((45, 60))
    weights[35:] = 1
    errors = [
        np.abs(ht.quantize_animation(frames, 8, dither=0, weights=each).to_array() - 1.0 * frames)
        for each in (weights, None)
    ]
    assert errors[0][:, 35:].mean() < 0.8 * errors[1][:, 35:].mean()


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ([], {}, "number of frames"),
        (scene(), {}, "N, H, W, C"),
        ([scene(), scene(9, 9)], {}, "frame 1, counted from 0, is 9x9"),
        (bouncing(), {"durations": [1, 2]}, "one for each"),
        (bouncing(), {"durations": -1}, "at least 0"),
        (bouncing(), {"weights": np.ones((2, 2))}, "`weights` has shape"),
    ],
)
def test_bad_arguments_are_named(source, options, message):
    with pytest.raises(ValueError, match=message):
        ht.quantize_animation(source, **options)


def test_frames_with_different_profiles_keep_their_looks(data):
    tagged = ht.quantize(data / "formats/jpeg/icc_adobe_rgb.jpg", 16)
    plain = ht.Indexed(tagged.indices, tagged.palette.to_srgb())
    for frame in ht.quantize_animation([tagged, plain, tagged]).frames:
        assert np.array_equal(frame, plain)


def test_a_given_palette_is_kept_and_refuses_the_options_of_a_fit():
    frames, inks = bouncing(), ["#ffffff", "#000000", "#ff0000"]
    animation = ht.quantize_animation(frames, palette=inks, dither=0)
    assert animation.palette.hex() == inks
    assert np.array_equal(animation.frames[2], ht.remap(frames[2], inks, dither=0))
    with pytest.raises(ValueError, match="drop `colors`, `locked`"):
        ht.quantize_animation(frames, 3, palette=inks, locked=inks[:1])


def test_frames_are_a_stream_that_can_be_read_again():
    animation = ht.quantize_animation(bouncing(3), 20, durations=[20, 500, 40], plays=2)
    with io.BytesIO(animation.encode("gif")) as file:
        frames = load_frames(file)
    assert (len(frames), frames.plays) == (3, 2)
    assert [duration for _, duration in frames.timed()] == [20, 500, 40]
    assert set(ht.fit_palette(frames).hex()) == set(animation.palette.hex())
    assert np.array_equal(ht.quantize_animation(frames), animation)
    with pytest.raises(ht.ImageError, match="over the limit"):
        list(load_frames(io.BytesIO(animation.encode("gif")), max_pixels=45 * 60 - 1))
