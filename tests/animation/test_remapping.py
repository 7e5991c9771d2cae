"""Steadiness, scenes, searches and constant memory."""

import io
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageSequence
from samples import noise, scene

import huetree as ht
from huetree.animation import lzw_remapping, packed_frames, rate_control, reduction, spool
from huetree.animation.motion import MotionFinder
from huetree.kernels.animation import changes
from huetree.metrics.perceptual_score import perceptual_score
from huetree.palettes.histogram import packed


def pan(count=6, size=(60, 80), seed=0):
    wide = scene(size[0], size[1] + 2 * count, seed=seed)
    return np.array([wide[:, 2 * number :][:, : size[1]] for number in range(count)])


def through_pillow(data):
    frames = ImageSequence.Iterator(Image.open(io.BytesIO(data)))
    return np.array([frame.convert("RGB") for frame in frames])


@settings(max_examples=20)
@given(st.sampled_from([3, 4, 16, 100, 255, 256]), st.integers(1, 70), st.integers(1, 150))
def test_a_gif_shows_the_frames_of_the_result(colors, height, width):
    frames = np.repeat(noise(height, width, 3)[None], 4, axis=0)
    frames[1:, height // 3 :, width // 2 :] //= 2
    frames[3, : height // 2] = 90
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lzw_remapping, "PIXELS_PER_BAND", 3000)
        animation = ht.quantize_animation(frames, colors)
    assert np.array_equal(through_pillow(animation.encode("gif")), animation)


def test_the_chosen_strings_are_what_makes_a_gif_small():
    frames = pan(size=(120, 160))
    animation = ht.quantize_animation(frames, dither=ht.dithers.Perceptual(price=5))
    plain = ht.quantize_animation(frames, palette=animation.palette, dither=0)
    assert len(animation.encode("gif")) < 0.8 * len(plain.encode("gif"))
    alone = ht.quantize_animation(frames, dither=ht.dithers.Perceptual(price=5), threads=1)
    assert alone.encode("gif") == animation.encode("gif")


def test_noise_stays_still_and_what_moves_leaves_no_trail():
    ground = scene(64, 96) // 2 + 40
    frames = (ground + np.random.default_rng(0).integers(-2, 3, (8, 64, 96, 3))).astype(np.uint8)
    for number, frame in enumerate(frames):
        frame[8:16, 10 * number : 10 * number + 9] += 14
    result = ht.quantize_animation(frames).to_array()
    assert (result[1:, 24:] != result[:-1, 24:]).any(axis=3).mean() < 0.01
    assert abs((result[-1, 8:16, :60] - 1.0 * ground[8:16, :60]).mean()) < 1


def test_a_slow_fade_is_followed():
    frames = np.array([scene(48, 64) // 8 + level for level in range(40)])
    errors = ht.quantize_animation(frames).to_array() - 1.0 * frames
    assert np.abs(errors.mean(axis=(1, 2, 3))).max() < 2


def test_each_scene_gets_a_palette_if_asked():
    first = pan(3, (160, 200))
    frames = np.concatenate([first // (1, 4, 4), first // (4, 4, 1)]).astype(np.uint8)
    one, each = (ht.quantize_animation(frames, 32, palettes=way) for way in ("one", "scenes"))
    assert (len(one.palettes), len(each.palettes)) == (1, 2)
    errors = [np.square(result.to_array() - 1.0 * frames).mean() for result in (one, each)]
    assert errors[1] < 0.8 * errors[0]
    for format in ("gif", "webp"):
        assert np.array_equal(through_pillow(each.encode(format)), each)
    with pytest.raises(ValueError, match="one palette"):
        each.encode("png")


def test_the_slides_of_a_slideshow_get_a_palette_each_and_their_pauses_no_table():
    slides = [scene(160, 200) // np.uint8(dark) for dark in ((1, 4, 4), (4, 4, 1))]
    brief, long = (
        ht.quantize_animation(np.repeat(slides, count, axis=0), palettes="scenes")
        for count in (1, 40)
    )
    assert len(long.palettes) == 2
    assert len(data := long.encode("gif")) < 1.1 * len(brief.encode("gif")) + 80 * 25
    assert np.array_equal(through_pillow(data), long)


def test_a_dissolve_gets_more_than_one_palette():
    one, other = (scene(160, 200) // np.uint8(dark) for dark in ((1, 4, 4), (4, 4, 1)))
    shares = np.linspace(0, 1, 50)[:, None, None, None]
    frames = np.rint(one * (1 - shares) + other * shares).astype(np.uint8)
    assert len(ht.quantize_animation(frames, palettes="scenes").palettes) > 1


def test_wavering_exposure_on_a_plain_wall_is_one_scene():
    frames = np.array([noise(160, 200, 3, seed=n) // 64 + 203 + 5 * (n % 2) for n in range(12)])
    frames[:, :20] = scene(20, 200)
    assert len(ht.quantize_animation(frames, palettes="scenes").palettes) == 1


def test_a_slow_fade_ends_on_its_flat_colour():
    shares = np.linspace(1, 0, 60)[:, None, None, None]
    frames = np.rint(shares * (scene(160, 200) // 2) + (1 - shares) * 235).astype(np.uint8)
    last = ht.quantize_animation([*frames, *[frames[-1]] * 10]).frames[-1].to_array()
    assert np.abs(last - 235.0).max() <= 1


def test_given_durations_are_the_times_by_which_images_are_cut():
    part = ht.quantize_animation(pan(10), durations=1000, start=2, duration=3)
    assert part.durations == (1000,) * 3
    assert ht.quantize_animation(pan(10), durations=40, fps=5).durations == (200, 200)


def test_none_from_an_iterator_is_no_end():
    with pytest.raises(TypeError, match="NoneType"):
        ht.quantize_animation(iter([scene(), None, scene()]))


def test_every_frame_reaches_the_quality():
    frames, sizes = pan(3) // 6 + 100, []
    for quality in (60, 85):
        animation = ht.quantize_animation(frames, quality=quality)
        assert min(map(perceptual_score, frames, animation.to_array())) >= quality
        sizes.append(len(animation.encode("gif")))
    assert sizes[0] < sizes[1]


def test_easy_frames_do_not_pay_for_a_hard_one(monkeypatch):
    frames = pan(12, (96, 128)) // 4 + 90 + noise(12, 96, 128, 3) // 32
    frames[:9] = frames[:9] // 2 + 60
    animation = ht.quantize_animation(frames, quality=60)
    assert min(map(perceptual_score, frames, animation.to_array())) >= 60
    monkeypatch.setattr(rate_control, "MOST_MARKUP", 1)
    evenly = ht.quantize_animation(frames, quality=60)
    assert len(animation.encode("gif")) < 0.85 * len(evenly.encode("gif"))


def test_a_frame_spares_the_weak_ones_that_follow_it():
    scores = dict(enumerate([99, 99, 99, 70, 99]))
    slack = rate_control.Slack.measured(70, scores, -1, {})
    assert slack.markups(-1) == {0: 4, 1: 1, 2: 1, 3: 1, 4: 4}
    assert slack.markups(-1 + rate_control.CUSHION + 1.1)[3] == pytest.approx(2)


def test_the_result_fits_the_size_or_the_message_says_what_to_reduce():
    assert 4500 < len(ht.quantize_animation(pan(), max_size="6kB").encode("gif")) <= 6000
    with pytest.raises(ValueError, match=r"try `resize=\d+`"):
        ht.quantize_animation(pan(), max_size=150)
    with pytest.raises(ValueError, match="like 5MB"):
        ht.quantize_animation(pan(), max_size="big")


def test_an_unknown_option_is_refused():
    with pytest.raises(TypeError, match="unexpected keyword argument 'efort'"):
        ht.quantize_animation(pan(), efort="best")


def test_frames_act_as_a_tuple_wherever_they_are_kept(monkeypatch):
    monkeypatch.setattr(spool, "BYTES_IN_MEMORY", 5000)
    animation = ht.quantize_animation(iter(pan(40, (20, 30))), 16)
    whole, frames = animation.to_array(), animation.frames
    assert all(np.array_equal(frames[number], whole[number]) for number in (0, 31, 33, -1))
    assert np.array_equal(frames + frames[::-1], [*whole, *whole[::-1]])
    assert np.array_equal(pickle.loads(pickle.dumps(animation)), whole)


def test_memory_does_not_grow_with_the_length(monkeypatch):
    monkeypatch.setattr(spool, "BYTES_IN_MEMORY", 0)
    monkeypatch.setattr(packed_frames, "BYTES_IN_CACHE", 0)

    def peak(count):
        frames = (noise(200, 300, 3, seed=seed) // 128 * 99 for seed in range(count))
        tracemalloc.start()
        try:
            assert len(ht.quantize_animation(frames, threads=1)) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(12) + 36 * 200 * 300 / 4 > peak(48)


def test_progress_names_the_frame():
    shares = []
    ht.quantize_animation(pan(), 16, progress=shares.append)
    assert shares == sorted(shares)
    assert "frame 3 of 6" in {share.step for share in shares}


def test_the_kernels_of_change_agree_with_numpy():
    new, old = noise(11, 13, 4, seed=1), noise(11, 13, 4, seed=2)
    steps, found = new.astype(int) - old, np.empty((11, 13), np.uint8)
    changes.measure_changes(new.view(np.uint32)[..., 0], old.view(np.uint32)[..., 0], found)
    assert np.array_equal(found, np.abs(steps).max(axis=2))
    shifts, peaks = np.empty((2, 2, 2), np.float32)
    changes.measure_blocks(new, old, 8, np.empty((2, 52), np.int16), shifts, peaks)
    assert peaks[0, 1] == np.abs(steps[:8, 8:]).max()
    assert shifts[1, 1] == pytest.approx(np.abs(steps[8:, 8:].mean(axis=(0, 1))).max())


def test_slips_agree_with_numpy():
    new, old = noise(24, 24, 4, seed=1), noise(24, 24, 4, seed=2)
    slips, wanted = np.empty((3, 3), np.float32), np.eye(3, dtype=np.uint8)
    changes.measure_slips(new, old, 8, wanted, slips)
    step = (new[..., 1] - 1.0 * old[..., 1])[8:16, 8:16]
    slopes = [each[8:16, 8:16] for each in np.gradient(new[..., 1] + 1.0 * old[..., 1])]
    shares = [(slope * step).sum() ** 2 / (slope**2).sum() / (step**2).sum() for slope in slopes]
    assert (slips[1, 1], slips[0, 1]) == (pytest.approx(sum(shares), rel=1e-3), 0)


def test_a_faint_texture_that_drifts_is_not_taken_for_noise():
    y, x = np.mgrid[:64, :96]
    waves = [120 + 9 * np.sin((x + shift) * np.pi / 4) + y % 2 for shift in (0, 0.6)]
    first, second = (packed(wave.astype(np.uint8)[..., None]) for wave in waves)
    motion = MotionFinder(first, 1, 1).follow(second)
    assert np.count_nonzero(motion.changes) > 0.95 * np.count_nonzero(first != second)


def test_a_quiet_block_amid_motion_is_not_held():
    first, second = (noise(64, 64, 3, seed=seed) // 2 for seed in range(2))
    second[24:32, 24:32] = first[24:32, 24:32] + 5 * (noise(8, 8, 1) // 128 * 2) - 5
    assert MotionFinder(packed(first), 1, 1).follow(packed(second)).changes[24:32, 24:32].all()


def test_flicker_has_its_price_when_bytes_have_none():
    frames = scene(60, 80) // 4 + np.arange(4, dtype=np.uint8)[:, None, None, None]
    result = ht.quantize_animation(frames, dither=ht.dithers.Perceptual(price=0)).to_array()
    assert (np.abs(np.diff(1.0 * result, axis=0)).max(axis=3) > 6).mean() < 0.03


def test_a_cross_fade_in_few_colours_leaves_no_ghost():
    first, last = scene(64, 96), scene(64, 96)[::-1, :, ::-1]
    frames = np.linspace(first, last, 60).round().astype(np.uint8)
    animation = ht.quantize_animation(frames, 32)
    fresh = ht.quantize_animation(frames[-1:], palette=animation.palette)
    faded, direct = (
        np.square(each.frames[-1].to_array() - 1.0 * last).mean() for each in (animation, fresh)
    )
    assert faded < 1.3 * direct


def test_what_stays_is_stored_as_runs_of_holes():
    frames = np.repeat(noise(60, 128, 3)[None] // 2, 2, axis=0)
    frames[1, :, ::32] += 99
    one, both = (len(ht.quantize_animation(frames[:n], 8).encode("gif")) for n in (1, 2))
    assert both < 1.3 * one


@pytest.mark.parametrize("searches", [1, 2])
def test_a_hard_frame_outside_the_sample_reaches_the_quality_too(searches, monkeypatch):
    monkeypatch.setattr(reduction, "SAMPLED_FRAMES", 1)
    monkeypatch.setattr(reduction, "SAMPLED_SEARCHES", searches)
    frames = np.repeat(scene(32, 40)[None] // 16 + 100, 6, axis=0)
    frames[2, :12] = scene(12, 40)
    animation = ht.quantize_animation(frames, quality=70)
    assert min(map(perceptual_score, frames, animation.to_array())) >= 70


def test_weights_are_resized_with_the_frames_and_padding_takes_a_background():
    options = {"weights": np.ones((20, 40)), "resize": "20x20:pad", "background": "#ff0000"}
    result = ht.quantize_animation(pan(2, (20, 40)), **options).to_array()
    assert result.shape[:3] == (2, 20, 20)
    assert np.abs(result[:, 0] - np.array([255, 0, 0])).max() < 8
