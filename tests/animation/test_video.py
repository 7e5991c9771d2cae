"""Videos and streams as input. PyAV makes the clips."""

import io
import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from samples import noise, saved, scene

import huetree as ht

av = pytest.importorskip("av")
COLOR = (200, 60, 30)


def steps(count=12, size=(32, 48)):
    """Frames of one grey each, from which their number can be read."""
    return [np.full((*size, 3), 20 + 16 * number, np.uint8) for number in range(count)]


def numbers(frames):
    return [round((int(frame.pixels[4, 4, 0]) - 20) / 16) for frame in frames]


def clip(
    frames, container="mp4", codec="mpeg4", rate=10, times=None, turn=None, muxing=None, **settings
):
    file = io.BytesIO()
    with av.open(file, "w", format=container, options=muxing) as output:
        stream = output.add_stream(codec, rate, options={} if "vpx" in codec else {"qmax": "2"})
        height, width = frames[0].shape[:2]
        settings |= {"height": height, "width": width, "pix_fmt": "yuv420p"}
        if turn:
            stream.set_display_rotation(*turn)
        if times:
            stream.codec_context.time_base = Fraction(1, 1000)
        for name, value in settings.items():
            setattr(stream.codec_context, name, value)
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(
                format="yuv420p",
                dst_colorspace="ITU709" if settings.get("colorspace") == 1 else "ITU601",
                dst_color_range=settings.get("color_range", 1),
            )
            frame.pts = times[number] if times else number
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return file.getvalue()


def load(data, **options):
    return ht.load_frames(io.BytesIO(data), **options)


def huetree(*arguments, piped=None):
    command = [sys.executable, "-m", "huetree", "quantize", *map(str, arguments)]
    return subprocess.run(command, input=piped, capture_output=True)


@pytest.mark.parametrize(
    ("container", "codec"),
    [("mp4", "mpeg4"), ("matroska", "ffv1"), ("avi", "mpeg4"), ("yuv4mpegpipe", "rawvideo")],
)
def test_every_frame_comes_with_its_time_and_a_cut_is_refused(container, codec):
    data = clip(steps(), container, codec)
    assert numbers(load(data)) == list(range(12))
    assert ht.quantize_animation(io.BytesIO(data)).durations == (100,) * 12
    data = clip([noise(32, 48, 3, seed=seed) for seed in range(12)], container, codec)
    with pytest.raises(ht.ImageError, match="damaged or cut short"):
        ht.quantize_animation(io.BytesIO(data[: len(data) * 3 // 5]))


def test_metadata_need_not_be_utf8():
    data = clip(steps(2), "avi")
    assert b"Lavf" in data
    assert numbers(load(data.replace(b"Lavf", "Café".encode("latin-1")))) == [0, 1]


def test_a_video_is_cropped_or_padded_to_a_size():
    data = clip(steps(2))
    assert [frame.pixels.shape[:2] for frame in load(data, resize="20x20:fill")] == [(20, 20)] * 2
    padded = next(iter(load(data, resize="24x24:pad", background="#ff0000"))).pixels
    assert padded[:, 0, 0].clip(30).tolist() == [255] * 4 + [30] * 16 + [255] * 4
    with pytest.raises(ValueError, match="over the limit"):
        list(load(data, resize="1x100000:fill"))


@pytest.mark.parametrize(
    ("container", "codec", "options"),
    [
        ("mpegts", "mpeg2video", {}),
        ("mpegts", "mpeg2video", {"mpegts_m2ts_mode": "1"}),
        ("ogg", "libvpx", {"page_duration": "1"}),
        ("mp4", "mpeg4", {"movflags": "frag_every_frame+empty_moov"}),
    ],
)
def test_a_cut_is_refused_where_no_length_is_stated(container, codec, options):
    data = clip(steps(), container, codec, rate=25, muxing=options)
    assert numbers(load(data)) == list(range(12))
    for share in (0.55, 0.7):
        with pytest.raises(ht.ImageError, match="damaged or cut short"):
            len(load(data[: int(len(data) * share) | 1]))


@pytest.mark.parametrize("codec", ["libvpx", "libvpx-vp9"])
def test_the_alpha_of_a_webm_is_kept(codec):
    pixels, file = np.full((32, 48, 4), 255, np.uint8), io.BytesIO()
    pixels[:, :16, 3] = 0
    with av.open(file, "w", format="webm") as output:
        stream = output.add_stream(codec, 10, options={"auto-alt-ref": "0"})
        encoder = stream.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = 32, 48, "yuva420p"
        output.mux([*stream.encode(av.VideoFrame.from_ndarray(pixels, "rgba")), *stream.encode()])
    assert np.array_equal(
        next(iter(load(file.getvalue()))).pixels[..., 3] > 128, pixels[..., 3] > 0
    )


@pytest.mark.parametrize("threads", [1, 4])
def test_damage_in_the_last_frame_is_found_by_any_number_of_threads(threads):
    data = bytearray(clip([noise(32, 48, 3, seed=seed) for seed in range(8)], codec="libx264"))
    with av.open(io.BytesIO(data)) as container:
        last = [packet.pos for packet in container.demux() if packet.size][-1]
    data[last : last + 4] = b"\x7f" * 4
    with pytest.raises(ht.ImageError, match="damaged"):
        len(load(bytes(data), threads=threads))


def test_a_part_is_taken_at_another_rate_and_size():
    frames = load(clip(steps(), rate=30), fps=10, resize=24, start=0.1, duration=0.2)
    assert numbers(frames) == [4, 7]
    assert [(frame.pixels.shape[:2], time) for frame, time in frames.timed()] == [
        ((16, 24), 100)
    ] * 2
    with pytest.raises(ValueError, match="past the end"):
        list(load(clip(steps()), start=5))


def test_uneven_times_are_kept_and_a_fast_clip_keeps_its_speed():
    data = clip(steps(4), "matroska", "ffv1", times=[0, 40, 500, 600])
    assert [time for _, time in load(data).timed()][:3] == [40, 460, 100]
    fast = [time for _, time in load(clip(steps(), rate=60)).timed()]
    assert fast == pytest.approx([100 / 3] * 6)


def test_a_pause_is_not_filled_with_the_brief_frame_before_it():
    frames = load(clip(steps(4), "matroska", "ffv1", times=[0, 100, 117, 3117]))
    assert numbers(frames) == [0, 2, 3]
    assert [time for _, time in frames.timed()][:2] == [100, 3017]


@pytest.mark.parametrize("container", ["mp4", "matroska"])
@pytest.mark.parametrize("coding", ["open-gop=0", "open-gop=1", "intra-refresh=1"])
def test_a_part_starts_with_the_frame_that_shows_then(container, coding):
    wide = scene(64, 160)
    pictures = [np.ascontiguousarray(wide[:, 2 * number :][:, :96]) for number in range(30)]
    times = [100 * number + 3000 * (number >= 16) for number in range(30)]
    options = {"x264-params": f"keyint=8:min-keyint=8:scenecut=0:b-adapt=0:{coding}"}
    data = clip(pictures, container, "libx264", times=times, options=options)
    whole = list(load(data))
    for start in [*times[1:-1], 2500]:
        shown = np.searchsorted(times, start, "right") - 1
        part = list(load(data, start=start / 1000))
        assert len(part) == len(whole) - shown, start
        assert np.array_equal(part[0].pixels, whole[shown].pixels), start


def test_an_empty_packet_of_theora_repeats_the_frame_before_it():
    # Four dark frames and four light ones. PyAV has no encoder for it.
    timed = list(ht.load_frames(Path(__file__).with_name("repeats.ogv")).timed())
    light = sum(time for frame, time in timed if frame.pixels[0, 0, 0] > 128)
    assert (light, sum(time for _, time in timed)) == (400, 800)


def test_a_video_that_turns_midway_keeps_its_proportions():
    file = io.BytesIO()
    with av.open(file, "w", format="matroska") as output:
        stream = output.add_mux_stream("mjpeg", 10, width=64, height=32)
        for number, size in enumerate([(32, 64), (64, 32)]):
            packet = av.Packet(saved(np.full((*size, 3), 200, np.uint8), "jpeg"))
            packet.stream, packet.time_base, packet.pts = stream, Fraction(1, 10), number
            output.mux(packet)
    assert [(frame.pixels[16, :, 0] > 100).sum() for frame in load(file.getvalue())] == [64, 16]


def test_a_clip_that_was_trimmed_at_an_open_gop_is_whole():
    wide = scene(64, 200)
    pictures = [np.ascontiguousarray(wide[:, 2 * number :][:, :96]) for number in range(48)]
    options = {"x264-params": "keyint=16:min-keyint=16:scenecut=0:b-adapt=0:open-gop=1"}
    data, file = clip(pictures, "matroska", "libx264", options=options), io.BytesIO()
    with av.open(io.BytesIO(data)) as source, av.open(file, "w", format="matroska") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux() if packet.size]
        for packet in packets[[at for at, each in enumerate(packets) if each.is_keyframe][1] :]:
            packet.stream = stream
            output.mux(packet)
    whole, trimmed = (np.array([f.pixels for f in load(each)]) for each in (data, file.getvalue()))
    assert np.array_equal(trimmed, whole[16:])


def test_a_part_of_a_clip_with_a_palette_has_its_colours():
    file, table = io.BytesIO(), np.uint8([(255, grey, grey, grey) for grey in range(256)])
    with av.open(file, "w", format="mov") as output:
        stream = output.add_stream("rawvideo", 10, width=48, height=32, pix_fmt="pal8")
        for number, pixels in enumerate(steps()):
            frame = av.VideoFrame.from_ndarray((pixels[..., 0].copy(), table), "pal8")
            frame.pts = number
            output.mux(stream.encode(frame))
    assert numbers(load(file.getvalue(), start=1)) == [10, 11]


def test_only_the_frames_that_are_kept_count_towards_the_limit(monkeypatch):
    monkeypatch.setattr(sys.modules[ht.load_frames.__module__], "MAX_FRAMES", 4)
    data = clip(steps(), "avi")
    assert numbers(load(data, start=0.8)) == [8, 9, 10, 11]
    with pytest.raises(ht.ImageError, match="over the limit of 4 frames"):
        len(load(data))


@pytest.mark.parametrize("format", ["gif", "png", "webp"])
def test_frames_without_delay_are_cut_by_the_time_that_browsers_give_them(format):
    first, *rest = map(Image.fromarray, steps(10))
    for delay in (0, 10):
        data = saved(first, format, save_all=True, append_images=rest, duration=delay)
        assert numbers(load(data, start=0.2, fps=5)) == [2, 4, 6, 8]


@pytest.mark.parametrize("colorspace", [1, 6])
@pytest.mark.parametrize("color_range", [1, 2])
def test_the_matrix_and_the_range_are_heeded(colorspace, color_range):
    frames = [np.full((16, 16, 3), COLOR, np.uint8)]
    data = clip(frames, "matroska", "ffv1", colorspace=colorspace, color_range=color_range)
    assert np.abs(next(iter(load(data))).pixels[..., :3] - np.array(COLOR)).max() <= 2


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_a_turned_clip_is_upright(quarters, mirrored):
    frame = np.zeros((32, 48, 3), np.uint8)
    frame[:16, :16] = 255
    shown = next(iter(load(clip([frame], turn=(90 * quarters, mirrored))))).pixels
    expected = np.rot90(frame, quarters)[:, :: -1 if mirrored else 1]
    assert np.array_equal(shown[..., :3] > 128, expected > 128)


def test_wide_pixels_become_square_and_hdr_is_refused():
    wide = load(clip(steps(1), sample_aspect_ratio=Fraction(3, 2)))
    assert next(iter(wide)).pixels.shape[:2] == (32, 72)
    with pytest.raises(ht.ImageError, match="HDR"):
        list(load(clip(steps(1), "matroska", "ffv1", color_trc=16)))
    with pytest.raises(ht.ImageError, match="a video, not an image"):
        ht.quantize(io.BytesIO(clip(steps(1))))


def test_a_stream_of_ppm_is_an_animation():
    data = b"".join(saved(Image.fromarray(frame), "ppm") for frame in steps(3))
    assert numbers(load(data)) == [0, 1, 2]
    assert ht.quantize_animation(io.BytesIO(data), fps=25).durations == (40,) * 3
    with pytest.raises(ht.ImageError, match="cut short"):
        list(load(data[:-9]))


@pytest.mark.parametrize("format", ["png", "jpeg", "bmp"])
def test_a_stream_of_whole_files_does_not_lose_frames_in_silence(format):
    data = b"".join(saved(Image.fromarray(frame), format) for frame in steps(2))
    with pytest.warns(UserWarning, match="only the first"):
        ht.quantize(io.BytesIO(data))


def test_the_command_takes_a_pipe_and_leaves_no_file_of_a_damaged_one(tmp_path):
    data, output = clip(steps(), "yuv4mpegpipe", "rawvideo"), tmp_path / "out.gif"
    done = huetree("-", "-o", output, piped=data[:-100])
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert b"cut short" in done.stderr
    assert numbers(load(huetree("-", "--start", "0:01", piped=data).stdout)) == [10, 11]


def test_the_command_joins_files_by_their_numbers(tmp_path):
    for number, frame in enumerate(steps()):
        Image.fromarray(frame).save(tmp_path / f"frame{number}.png")
    done = huetree(tmp_path, "--join", "--fps", "20", "-o", tmp_path / "out.gif", "--json")
    assert json.loads(done.stdout)[0]["frames"] == 12
    assert numbers(frames := ht.load_frames(tmp_path / "out.gif")) == list(range(12))
    assert {time for _, time in frames.timed()} == {50}
