"""The frames of a video file, as a player shows them."""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, Any, TypeAlias

import numpy as np

from huetree.core.file_bytes import FileBytes
from huetree.core.threads import available_cores
from huetree.formats.errors import ImageError
from huetree.formats.extras import import_extra
from huetree.formats.picture import Picture, Tags, upright
from huetree.formats.video.endings import is_cut_short

# From the width and height at which a frame is shown to those that are wanted.
Sizing: TypeAlias = Callable[[float, float], tuple[int, int]]
# It converts a frame to a picture, which only the frames that are kept need.
Shot: TypeAlias = Callable[[Sizing], Picture]

# Code points of ITU-T H.273.
BT709, UNSPECIFIED, SRGB_CURVE = 1, 2, 13
HDR_CURVES = {16: "PQ", 18: "HLG"}
WIDE_PRIMARIES = (9, 11, 12)
# Players take a picture of this height or more for BT.709, if it names no matrix.
HD_HEIGHT = 720
# The EXIF orientation for the signs of a display matrix's first two rows.
ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}
# A whole file may end so many seconds before the time that it states.
SLACK = 0.25
# The containers in which a seek is fast, and the milliseconds by which a second seek goes back.
INDEXED, FIRST_LEAD = ("mov", "matroska"), 1000.0
# FFmpeg's own decoders skip the alpha of a WebM.
ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
# Each thread of a decoder holds frames of its own.
MOST_THREADS = 4


@dataclass(frozen=True)
class Clip:
    """A video, which `demuxer` reads. Naming it keeps FFmpeg from following a playlist."""

    name: str
    demuxer: str
    max_pixels: int
    threads: int | None

    def milliseconds(self, file: IO[bytes]) -> float | None:
        """The length that the file states, if any."""
        with self._opened(file) as (container, _):
            return (container.duration and container.duration / 1000) or None

    def shots(self, file: IO[bytes], start: float) -> Generator[tuple[Shot, float, float]]:
        """Each frame with its start and end in milliseconds, from some frame before `start` on.

        A seek may land after the time, or on a keyframe that needs earlier frames. Then one further
        back is tried. Only a pass from the beginning proves damage.
        """
        reached = -math.inf

        def unseen(time: float) -> Iterator[tuple[Shot, float, float]]:
            nonlocal reached
            with closing(self._shots(file, time)) as shots:
                for number, (shot, begins, ends) in enumerate(shots):
                    if time and not number and begins > start:
                        raise self._damaged("a seek went too far")
                    if begins > reached:
                        yield shot, begins, ends
                        reached = begins

        lead = 0.0
        while lead < start and self.demuxer in INDEXED:
            with suppress(ImageError):
                yield from unseen(start - lead)
                if reached > -math.inf:
                    return
            lead = 4 * lead or FIRST_LEAD
        yield from unseen(0)

    def _shots(self, file: IO[bytes], start: float) -> Generator[tuple[Shot, float, float]]:
        data = FileBytes(file)
        with self._opened(file) as (container, stream):
            from av.video.reformatter import VideoReformatter

            tick, origin = 1000 * float(stream.time_base), stream.start_time or 0
            # A palette comes only with the first packet.
            if start and stream.codec_context.pix_fmt != "pal8":
                container.seek(origin + int(start / tick), stream=stream)
            aspect = float(stream.sample_aspect_ratio or 1)
            convert = partial(_picture, VideoReformatter(), aspect)
            usual = 1000 / float(stream.guessed_rate or 10)
            last, began, lasts = None, 0.0, 0.0
            for frame in self._decoded(container, stream, data):
                stamp = None if frame.pts is None else (frame.pts - origin) * tick
                time = began + lasts if stamp is None or (last and stamp <= began) else stamp
                if last:
                    yield partial(convert, last), began, time
                last, began, lasts = frame, time, frame.duration * tick or usual
            if last:
                yield partial(convert, last), began, began + lasts

    @contextmanager
    def _opened(self, file: IO[bytes]) -> Iterator[tuple[Any, Any]]:
        av = import_extra("av", "video", "reading a video")
        file.seek(0)
        try:
            with av.open(file, "r", format=self.demuxer) as container:
                stream = container.streams.best("video")
                cover = av.stream.Disposition.attached_pic
                if stream is None or stream.disposition & cover:
                    raise ImageError(f"{self.name}: the file holds no video")
                if stream.codec_context is None:
                    raise ImageError(f"{self.name}: PyAV has no decoder for this video's codec")
                self._admit(stream.codec_context)
                yield container, stream
        except av.FFmpegError as error:
            raise self._damaged(error.strerror) from error

    def _decoded(self, container: Any, stream: Any, data: FileBytes) -> Iterator[Any]:
        """The frames in order. FFmpeg takes a cut for the end, so the end is checked."""
        seconds, read, count = 0.0, len(data), 0
        decoder = self._decoder(stream)
        # The latest time stamps that have gone into the decoder, and come out of it.
        awaited = reached = repeated = 0
        for packet in container.demux():
            if packet.pts is not None:
                seconds = max(seconds, (packet.pts + (packet.duration or 0)) * packet.time_base)
                read = (packet.pos or 0) + packet.size
            if packet.stream.index != stream.index:
                continue
            if packet.pts is not None and not packet.size:  # So Theora repeats a frame.
                repeated = packet.pts
                continue
            awaited = max(awaited, 0 if packet.is_discard else packet.pts or 0)
            for frame in decoder.decode(packet):
                count, reached = count + 1, max(reached, frame.pts or 0)
                self._check(frame, count)
                yield frame
            if packet.is_corrupt:
                raise self._damaged(f"data is missing after frame {count}")
        if count and repeated > reached:
            frame.pts = repeated
            yield frame
        if reached < awaited and self.threads != 1:
            # PyAV drops an error in the frames that threads hold at the end. One thread finds it.
            for _ in replace(self, threads=1).shots(data.open(), 0):
                pass
        stated = (container.duration or 0) / 1e6
        if self.demuxer == "avi":  # Its duration is scaled to the bytes that are left.
            stated = float(stream.frames * stream.time_base)
        if seconds < stated - SLACK:
            raise self._damaged(f"it ends at {float(seconds):.1f} of {stated:.1f} seconds")
        if self.demuxer == "yuv4mpegpipe" and read < len(data):
            raise self._damaged(f"it ends within frame {count + 1}")
        if is_cut_short(data, self.demuxer):
            raise self._damaged(f"its end is missing, after frame {count}")

    def _decoder(self, stream: Any) -> Any:
        decoder = stream.codec_context
        tags = {name.lower(): text for name, text in stream.metadata.items()}
        if tags.get("alpha_mode") == "1" and decoder.name in ALPHA_DECODERS:
            from av import CodecContext

            decoder = CodecContext.create(ALPHA_DECODERS[decoder.name], "r")
        # H.264 marks its damaged frames. Strictly, it would refuse a clip trimmed at an open GOP.
        decoder.options = {} if decoder.name == "h264" else {"err_detect": "explode"}
        decoder.thread_type = "AUTO"
        decoder.thread_count = min(self.threads or available_cores(), MOST_THREADS)
        return decoder

    def _check(self, frame: Any, number: int) -> None:
        if frame.is_corrupt:
            raise self._damaged(f"frame {number} has errors")
        if frame.color_trc in HDR_CURVES:
            raise ImageError(
                f"{self.name}: the video is HDR ({HDR_CURVES[frame.color_trc]}), which a "
                "palette cannot show: export it as SDR first"
            )
        self._admit(frame)

    def _admit(self, frame: Any) -> None:
        if (pixels := frame.width * frame.height) > self.max_pixels:
            raise ImageError(
                f"{self.name}: {pixels:,} pixels are over the limit of {self.max_pixels:,}: "
                "raise the limit with `ht.load_frames(file, max_pixels=N)` if the file is trusted"
            )

    def _damaged(self, cause: str) -> ImageError:
        return ImageError(f"{self.name}: damaged or cut short video ({cause})")


def _picture(scaler: Any, aspect: float, frame: Any, sizing: Sizing) -> Picture:
    from av.video.reformatter import Interpolation

    matrix = frame.side_data.get("DISPLAYMATRIX")
    signs = () if matrix is None else np.sign(np.frombuffer(matrix, np.int32)[[0, 1, 3, 4]])
    orientation = ORIENTATIONS.get(tuple(signs), 1)
    order = -1 if orientation >= 5 else 1
    width, height = sizing(*(frame.width * aspect, frame.height)[::order])[::order]
    if frame.colorspace == UNSPECIFIED and frame.height >= HD_HEIGHT:
        frame.colorspace = BT709
    # Without the flags, chroma is repeated in blocks and the levels are off by one or two.
    exactly = Interpolation.LANCZOS | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
    # FFmpeg has vector code only for planes, so they are twice as fast as packed RGBA.
    planes = scaler.reformat(frame, width, height, "gbrap", interpolation=exactly, threads=1)
    tags = Tags()
    if frame.color_primaries in WIDE_PRIMARIES:
        tags = Tags(png_chunks=((b"cICP", bytes([frame.color_primaries, SRGB_CURVE, 0, 1])),))
    return upright(Picture(planes.to_ndarray(), tags), orientation)
