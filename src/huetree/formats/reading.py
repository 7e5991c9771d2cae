"""Opening an image by its content, within limits, with every failure named."""

import io
import os
import re
import stat
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import IO, TypeAlias

from huetree.core.file_bytes import Spooled, pieces_of
from huetree.formats.decoder import Decoder
from huetree.formats.errors import DAMAGED_PROFILE, ImageError
from huetree.formats.picture import Picture, without_stray_profile

FileSource: TypeAlias = str | os.PathLike[str] | IO[bytes]

MAX_PIXELS = 500_000_000
# A pixel of more bands than this counts as several.
BANDS_PER_PIXEL = 4
# Each frame costs memory and time however small it is.
MAX_FRAMES = 100_000

# Each format's first bytes, and its decoder as module and class.
FORMATS = {
    "png": (rb"\x89PNG\r\n\x1a\n", "png.decoding", "PngDecoder"),
    "jpeg": (rb"\xff\xd8\xff", "codecs.jpeg", "JpegDecoder"),
    "gif": (rb"GIF8[79]a", "gif.decoding", "GifDecoder"),
    "webp": (rb"RIFF....WEBP", "webp.decoding", "WebpDecoder"),
    "tiff": (rb"II[*+]\0|MM\0[*+]", "tiff.pages", "TiffDecoder"),
    "bmp": (rb"BM.{12}.\0\0\0", "codecs.bmp", "BmpDecoder"),
    "avif": (rb"....ftyp(....)*?avi[fs]", "codecs.heif", "AvifDecoder"),
    "heic": (rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)", "codecs.heif", "HeicDecoder"),
    "jxl": (rb"\xff\x0a|\0\0\0\x0cJXL ", "codecs.jpeg_xl", "JpegXlDecoder"),
    "ico": (rb"\0\0\x01\0[^\0]\0", "codecs.pillow", "IcoDecoder"),
    "netpbm": (rb"P[1-6]\s", "codecs.netpbm", "NetpbmDecoder"),
}
# The first bytes of a video, by FFmpeg's name for its container.
VIDEOS = {
    "mov": rb"....(ftyp(?!crx )|moov|mdat|wide|free)",
    "matroska": rb"\x1a\x45\xdf\xa3",
    "avi": rb"RIFF....AVI ",
    "yuv4mpegpipe": rb"YUV4MPEG2 ",
    "ogg": rb"OggS",
    "flv": rb"FLV\x01",
    "asf": rb"\x30\x26\xb2\x75",
    "mpeg": rb"\0\0\x01\xba",
    "mpegts": rb"(....)?\x47\x40[\0\x11]",
}
SIGNATURE_BYTES = 48
SUFFIXES = frozenset(
    {".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".gif", ".webp", ".tif", ".tiff"}
    | {".bmp", ".avif", ".heic", ".heif", ".jxl", ".pbm", ".pgm", ".ppm", ".pnm"}
)


@dataclass(frozen=True)
class ImageFile:
    """An open image file. Only its header has been read."""

    name: str
    format: str
    decoder: Decoder
    max_pixels: int
    reported: set[str] = field(default_factory=set)

    @property
    def frame_count(self) -> int:
        """How many frames `frames` yields."""
        return self.decoder.count if self.decoder.animated else 1

    def pixel_count(self, page: int | None = None) -> int:
        """The pixels of one page or frame, as the limit counts them."""
        with blaming(self.name, self.format):
            height, width, bands = map(int, self.decoder.shape(page or 0))
        return height * width * -(-bands // BANDS_PER_PIXEL) + self.decoder.hidden_pixels

    def check_size(self, call: str | None = None) -> None:
        """Refuse, from the header, a file whose first page or frames are over the limits.

        `call` is the public call that takes `max_pixels`, if it is not the one that loads.
        """
        if self.frame_count > MAX_FRAMES:
            raise ImageError(
                f"{self.name}: {self.frame_count:,} frames are over the limit of {MAX_FRAMES:,}"
            )
        self._admit(self.pixel_count(), call)

    def picture(self, page: int | None = None) -> Picture:
        """Decode the only picture, or the page or frame asked for."""
        count, last = self.decoder.count, self.decoder.count - 1
        choose = f"choose one from 0 to {last} with `ht.load(file, page=N)`"
        if page is None and self.decoder.animated:
            raise ImageError(
                f"{self.name}: an animation of {count} frames, where a still image is needed: "
                f"{choose}, or keep them all with `ht.quantize_animation`"
            )
        if page is None and count > 1:
            raise ImageError(f"{self.name}: has {count} pages: {choose}")
        if page is not None and page > last:
            raise ImageError(f"{self.name}: has no page {page}: pages run from 0 to {last}")
        self._admit(self.pixel_count(None if self.decoder.animated else page))
        with blaming(self.name, self.format):
            picture = self.decoder.picture(page or 0)
        return self._checked(picture)

    def frames(self) -> Iterator[tuple[Picture, float]]:
        """Decode each frame, with its duration in milliseconds. A still image is one frame."""
        if not self.decoder.animated:
            yield self.picture(), 0.0
            return
        self.check_size()
        for picture, duration in self._decoded_frames():
            yield self._checked(picture), duration

    def stand_in(self) -> Picture | None:
        """What a viewer without animation shows, if that is none of the frames."""
        self._admit(self.pixel_count(0))
        with blaming(self.name, self.format):
            picture = self.decoder.stand_in()
        return picture and self._checked(picture)

    def _decoded_frames(self) -> Iterator[tuple[Picture, float]]:
        with blaming(self.name, self.format):
            yield from self.decoder.frames()

    def _checked(self, picture: Picture) -> Picture:
        """Drop a profile that viewers would, and warn once of each flaw found so far."""
        if picture.tags.icc and not _is_whole_profile(picture.tags.icc):
            self.decoder.note(DAMAGED_PROFILE)
            picture = replace(picture, tags=replace(picture.tags, icc=None))
        for flaw in self.decoder.flaws:
            if flaw not in self.reported:
                self.reported.add(flaw)
                warnings.warn(f"{self.name}: {flaw}", stacklevel=3)
        return without_stray_profile(picture)

    def _admit(self, pixels: int, call: str | None = None) -> None:
        if pixels == 0:
            raise ImageError(f"{self.name}: the image has no pixels")
        if pixels > self.max_pixels:
            call = call or ("load_frames" if self.decoder.animated else "load")
            raise ImageError(
                f"{self.name}: {pixels:,} pixels are over the limit of {self.max_pixels:,}: "
                f"raise the limit with `ht.{call}(file, max_pixels=N)` if the file is trusted"
            )


def _is_whole_profile(icc: bytes) -> bool:
    """Whether an ICC profile has its signature, and the length that it states."""
    return icc[36:40] == b"acsp" and int.from_bytes(icc[:4]) <= len(icc)


def name_of(source: object) -> str:
    """What to call a path or an open file in a message."""
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return os.fspath(name) if isinstance(name, str | os.PathLike) else "the input"


def marked_private(picture: Picture, source: object) -> Picture:
    """Note in its tags that a picture comes from a path that not everyone may read."""
    if not isinstance(source, str | os.PathLike):
        return picture
    status, public = os.stat(source), stat.S_IRGRP | stat.S_IROTH  # noqa: PTH116
    if status.st_mode & public == public or not stat.S_ISREG(status.st_mode):
        return picture
    return replace(picture, tags=replace(picture.tags, private_source=status))


def identify(start: bytes) -> str | None:
    """The name of the format of a file that starts with these bytes."""
    start = start[:SIGNATURE_BYTES]
    return next((name for name, (mark, *_) in FORMATS.items() if re.match(mark, start, re.S)), None)


def identify_video(start: bytes) -> str | None:
    """FFmpeg's name for the container of a video that starts with these bytes."""
    names = (name for name, mark in VIDEOS.items() if re.match(mark, start, re.S))
    return None if identify(start) else next(names, None)


@contextmanager
def open_binary(source: FileSource, *, rewind: bool = True) -> Iterator[IO[bytes]]:
    """A seekable file whose position 0 is the start of the content.

    Without `rewind`, it is the file as it is.
    """
    with ExitStack() as stack:
        if isinstance(source, str | os.PathLike):
            try:
                file: IO[bytes] = stack.enter_context(open(source, "rb"))  # noqa: PTH123
            except OSError as error:
                raise ImageError(f"{name_of(source)}: {error.strerror}") from error
        elif isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
            raise TypeError(f"expected a path or a binary file, not {type(source).__name__}")
        else:
            file = source
        rewound = isinstance(file, io.IOBase) and file.seekable() and file.tell() == 0
        yield file if rewound or not rewind else Spooled(pieces_of(file)).open()


@contextmanager
def open_image(
    source: FileSource, max_pixels: int = MAX_PIXELS, name: str | None = None
) -> Iterator[ImageFile]:
    """Read the header of a path or a binary file. Its name plays no part."""
    name = name or name_of(source)
    with open_binary(source) as file:
        start = file.read(SIGNATURE_BYTES)
        file.seek(0)
        if not start:
            raise ImageError(f"{name}: the file is empty")
        format = identify(start)
        if identify_video(start):
            raise ImageError(
                f"{name}: a video, not an image: give it to `ht.quantize_animation`, "
                "alone and without a page"
            )
        if format is None:
            known = ", ".join(FORMATS).upper()
            raise ImageError(f"{name}: not an image in a format that huetree reads ({known})")
        _, module, decoder_class = FORMATS[format]
        with blaming(name, format):
            decoder = getattr(import_module(f"huetree.formats.{module}"), decoder_class)(file)
        yield ImageFile(name, format, decoder, max_pixels)


@contextmanager
def blaming(name: str, format: str) -> Iterator[None]:
    """Turn whatever a decoder raises on a bad file into an ImageError that names the file."""
    try:
        yield
    except ImageError as error:
        raise ImageError(f"{name}: {error}") from error
    except (MemoryError, ImportError):
        raise
    except Exception as error:
        cause = " ".join(str(error).split()) or type(error).__name__
        raise ImageError(f"{name}: damaged or cut short {format.upper()} ({cause})") from error
