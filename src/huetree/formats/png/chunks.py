"""PNG's container: checksummed chunks, and the tags that they hold."""

import struct
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import IO, TypeAlias

from huetree.formats.errors import DAMAGED_PROFILE
from huetree.formats.picture import Tags, resolution

Chunk: TypeAlias = tuple[bytes, bytes]

SIGNATURE = b"\x89PNG\r\n\x1a\n"
HEADER = struct.Struct(">IIBBBBB")
# Of an animation: the numbers of frames and of plays.
ANIMATION_CONTROL = struct.Struct(">II")
# Of a frame: sequence number, size, place, delay as a fraction, disposal and blending.
FRAME_CONTROL = struct.Struct(">IIIIIHHBB")
GREY, RGB, INDEXED, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
SAMPLES = {GREY: 1, RGB: 3, INDEXED: 1, GREY_ALPHA: 2, RGBA: 4}
DEPTHS = dict.fromkeys(SAMPLES, (8, 16)) | {GREY: (1, 2, 4, 8, 16), INDEXED: (1, 2, 4, 8)}
# The chunks that say what the values mean, with their lengths.
COLOR_CHUNKS = {b"cICP": 4, b"sRGB": 1, b"gAMA": 4, b"cHRM": 32, b"mDCV": 24, b"cLLI": 8}
# A name that starts in lower case marks an optional chunk, but frames cannot do without these.
FRAME_CHUNKS = (b"fcTL", b"fdAT")
TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
# The keywords of text chunks, by the field of `Tags` that they hold.
RIGHTS = {"copyright": b"Copyright", "artist": b"Author"}
# gAMA and cHRM hold fractions of this.
PNG_UNIT = 100_000
METRES_PER_INCH = 0.0254
# The largest real profiles have a few megabytes; a hostile one could inflate to gigabytes.
MAX_INFLATED_BYTES = 1 << 25
# A forged length must not make one read reserve gigabytes.
MAX_READ_BYTES = 1 << 24
NO_END = "it ends without PNG's closing chunk, but all its pixels are there"


def read_chunks(
    file: IO[bytes], stop: bytes = b"IEND", note: Callable[[str], object] = lambda flaw: None
) -> Iterator[Chunk]:
    """Yield each chunk's name and body, from the start up to the first one called `stop`.

    As in a browser, a damaged optional chunk is skipped, and the file may end anywhere after its
    pixel data. `note` is told of both.
    """
    file.seek(len(SIGNATURE))
    has_pixels = False
    while True:
        name = b""
        try:
            length, name = struct.unpack(">I4s", _read_exactly(file, 8))
            if name == stop:
                return
            body, checksum = _read_exactly(file, length), _read_exactly(file, 4)
        except EOFError:
            if not has_pixels or (name and not _is_optional(name)):
                raise ValueError("the file ends early") from None
            note(NO_END)
            return
        has_pixels |= name == b"IDAT"
        if checksum == _checksum(name, body):
            yield name, body
        elif _is_optional(name):
            note(f"its optional {name.decode()} chunk has a wrong checksum, and is skipped")
        else:
            raise ValueError(f"wrong checksum in chunk {name!r}")


def stream_chunks(chunks: Iterable[Chunk]) -> Iterator[bytes]:
    """A whole file in pieces, from all its chunks but the closing one."""
    yield SIGNATURE
    for name, body in chain(chunks, [(b"IEND", b"")]):
        yield from (struct.pack(">I4s", len(body), name), body, _checksum(name, body))


def join_chunks(chunks: Iterable[Chunk]) -> bytes:
    return b"".join(stream_chunks(chunks))


def text_of(name: bytes, body: bytes) -> str | None:
    """The text that follows the keyword of a text chunk, or None if it is damaged."""
    rest = body.partition(b"\0")[2]
    text: bytes | None = rest
    if name == b"zTXt":
        text = _inflated(rest[1:])
    elif name == b"iTXt":
        # Whether it is compressed, and how; its language; its keyword translated; the text.
        stored = rest[2:].split(b"\0", 2)[-1]
        text = _inflated(stored) if rest[:1] == b"\1" else stored
    return text.decode("utf-8" if name == b"iTXt" else "latin-1", "replace") if text else None


def tags_from_chunks(
    chunks: dict[bytes, bytes], note: Callable[[str], object] = lambda flaw: None
) -> Tags:
    """The colour tags and the resolution."""
    icc = dpi = None
    if b"iCCP" in chunks:
        icc = _inflated(chunks[b"iCCP"].partition(b"\0")[2][1:])
        if icc is None:
            note(DAMAGED_PROFILE)
    if len(chunks.get(b"pHYs", b"")) == 9:
        across, down, in_metres = struct.unpack(">IIB", chunks[b"pHYs"])
        if in_metres:
            dpi = resolution(across * METRES_PER_INCH, down * METRES_PER_INCH)
    color = [(name, body) for name, body in chunks.items() if COLOR_CHUNKS.get(name) == len(body)]
    return Tags(icc or None, tuple(color), dpi)


def chunks_from_tags(tags: Tags) -> list[Chunk]:
    chunks = list(tags.png_chunks)
    if tags.icc:
        chunks.append((b"iCCP", b"ICC\0\0" + zlib.compress(tags.icc, 9)))
    if tags.dpi:
        across, down = (round(dots / METRES_PER_INCH) for dots in tags.dpi)
        chunks.append((b"pHYs", struct.pack(">IIB", across, down, 1)))
    for field, keyword in RIGHTS.items():
        if text := getattr(tags, field):
            # Every reader knows tEXt, but only iTXt holds UTF-8.
            name, fields = (b"tEXt", b"\0") if text.isascii() else (b"iTXt", bytes(5))
            chunks.append((name, keyword + fields + text.encode()))
    return chunks


def _is_optional(name: bytes) -> bool:
    return name.isalpha() and name[:1].islower() and name not in FRAME_CHUNKS


def _inflated(stream: bytes) -> bytes | None:
    """The content, or None if it is damaged or implausibly large."""
    inflater = zlib.decompressobj()
    try:
        content = inflater.decompress(stream, MAX_INFLATED_BYTES)
    except zlib.error:
        return None
    return content if inflater.eof else None


def _checksum(name: bytes, body: bytes) -> bytes:
    return zlib.crc32(body, zlib.crc32(name)).to_bytes(4)


def _read_exactly(file: IO[bytes], length: int) -> bytes:
    parts = []
    while length:
        parts.append(file.read(min(length, MAX_READ_BYTES)))
        if not parts[-1]:
            raise EOFError
        length -= len(parts[-1])
    return b"".join(parts)
