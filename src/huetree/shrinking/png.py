"""Storing the pixels of a PNG anew, between its other chunks."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, count, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.file_bytes import FileBytes, Spooled
from huetree.formats.indexed_frames import bounding_box, in_batches
from huetree.formats.metadata.png import outline_png
from huetree.formats.metadata.privacy import UnsafeEditError
from huetree.formats.png.chunks import (
    FRAME_CONTROL,
    GREY,
    HEADER,
    INDEXED,
    RGB,
    RGBA,
    Chunk,
    read_chunks,
    stream_chunks,
)
from huetree.formats.png.encoding import data_chunks, index_depth, palette_chunks
from huetree.formats.png.layouts import Layout, sorted_by_luminance
from huetree.formats.png.raster import decode_pixels
from huetree.palettes.indexed import Indexed
from huetree.shrinking.container import Container, Reduced

IMAGE_CHUNKS = (b"IDAT", b"fcTL", b"fdAT")
# These describe the old pixels only. Apple's iDOT holds offsets into their stream.
PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"hIST", b"acTL", b"iDOT", *IMAGE_CHUNKS)
# These mark values that are data: a calibration, and a compiled nine-patch.
DATA_CHUNKS = (b"pCAL", b"npTc")


@dataclass
class StoredFrame:
    """A frame as stored. A still image, or the stand-in of an animation, has no `control`."""

    control: tuple[int, ...] | None
    parts: list[bytes] = field(default_factory=list)

    @property
    def only_replaces(self) -> bool:
        """Whether it neither blends with the frame before nor is disposed of."""
        return self.control is not None and self.control[-2:] == (0, 0)


class PngContainer(Container):
    def __init__(self, data: FileBytes) -> None:
        self.chunks, attached = outline_png(data)
        if attached is None:
            raise UnsafeEditError("one of its chunks is damaged")
        for name, _ in self.chunks:
            if name[:1].isupper() and name not in PIXEL_CHUNKS:
                raise UnsafeEditError(f"its pixels depend on a {name.decode('latin-1')!r} chunk")
        self.data, self.attached, self.bodies = data, attached, dict(self.chunks)
        self.may_gain_again = b"acTL" in self.bodies
        self.width, self.height, self.depth, self.kind, _, _, self.interlace = HEADER.unpack(
            self.bodies[b"IHDR"]
        )

    @property
    def takes_palette(self) -> bool:
        is_data = any(name in self.bodies for name in DATA_CHUNKS)
        return self.depth == 8 and self.kind in (RGB, RGBA) and not is_data

    def unturned(self) -> Iterator[bytes]:
        return stream_chunks(
            chunk for chunk in read_chunks(self.data.open()) if chunk[0] != b"eXIf"
        )

    def recompressed(self, most_bytes: float, threads: int | None) -> Iterator[bytes] | None:
        depth, stored = self.depth, self._frames()
        first = next(stored)
        frames: Iterable[StoredFrame]
        if second := next(stored, None):
            pairs = pairwise(chain([StoredFrame(None), first, second], stored))
            frames = in_batches(self._recompressed_frame, pairs, (self.height, self.width), threads)
        else:
            samples = self._samples(first)
            if self.kind == INDEXED:
                depth = index_depth(max(len(self.bodies[b"PLTE"]) // 3, int(samples.max()) + 1))
            layout = Layout.of(samples, depth)
            if most_bytes < math.inf and layout.least_size() > most_bytes:
                return None
            frames = [StoredFrame(first.control, [layout.compress(threads)])]
        header = (b"IHDR", HEADER.pack(self.width, self.height, depth, self.kind, 0, 0, 0))
        before, after = self._around_pixels(without=(b"IHDR", b"iDOT", *IMAGE_CHUNKS))
        return self._file(chain([header], before, _frame_chunks(frames), after))

    def with_pixels(self, result: Reduced, threads: int | None) -> Iterator[bytes] | None:
        pixels: Iterable[Chunk]
        if not isinstance(result, Indexed):
            new = Spooled(result.stream("png", effort="best", threads=threads))
            header, *tables = (
                chunk for chunk in read_chunks(new.open(), b"IDAT") if chunk[0] not in IMAGE_CHUNKS
            )
            pixels = (chunk for chunk in read_chunks(new.open()) if chunk[0] in IMAGE_CHUNKS)
        elif b"acTL" in self.bodies:
            return None  # An animation of one frame is read as a still.
        else:
            indices, colors = sorted_by_luminance(result.indices, result.palette.colors)
            depth = index_depth(len(colors))
            stream = Layout.of(indices[..., None], depth).compress(threads)
            header = b"IHDR", HEADER.pack(self.width, self.height, depth, INDEXED, 0, 0, 0)
            tables, pixels = palette_chunks(colors), data_chunks(stream)
        # The background colour and the significant bits have another form with a palette.
        if len(background := self.bodies.get(b"bKGD", b"")) == 6:
            entries = np.frombuffer(dict(tables)[b"PLTE"], np.uint8).reshape(-1, 3).astype(int)
            distances = np.square(entries - np.frombuffer(background, ">u2")).sum(axis=1)
            tables.append((b"bKGD", bytes([distances.argmin()])))
        before, after = self._around_pixels(without=(*PIXEL_CHUNKS, b"bKGD"))
        before = [(name, body[:3] if name == b"sBIT" else body) for name, body in before]
        return self._file(chain([header], before, tables, pixels, after))

    def _file(self, chunks: Iterable[Chunk]) -> Iterator[bytes]:
        return chain(stream_chunks(chunks), [self.attached])

    def _frames(self) -> Iterator[StoredFrame]:
        frame = None
        for name, body in read_chunks(self.data.open()):
            if name == b"fcTL":
                if frame:
                    yield frame
                frame = StoredFrame(FRAME_CONTROL.unpack(body))
            elif name in IMAGE_CHUNKS:
                frame = frame or StoredFrame(None)
                frame.parts.append(body[4:] if name == b"fdAT" else body)
        if frame:
            yield frame

    def _around_pixels(self, without: tuple[bytes, ...]) -> tuple[list[Chunk], list[Chunk]]:
        """The chunks before the pixels and after. Browsers heed some only if they come before."""
        first = [name for name, _ in self.chunks].index(b"IDAT")
        before, after = (
            [chunk for chunk in part if chunk[0] not in without]
            for part in (self.chunks[:first], self.chunks[first:])
        )
        return before, after

    def _samples(self, frame: StoredFrame) -> NDArray[Any]:
        """`(H, W, C)` numbers as they are stored: indices are read as grey, and left unscaled."""
        width, height = frame.control[1:3] if frame.control else (self.width, self.height)
        kind = GREY if self.kind == INDEXED else self.kind
        header = HEADER.pack(width, height, self.depth, kind, 0, 0, self.interlace)
        samples = np.atleast_3d(
            decode_pixels(b"".join(frame.parts), width, height, {b"IHDR": header})
        )
        return samples // (255 // ((1 << self.depth) - 1)) if self.depth < 8 else samples

    def _recompressed_frame(self, pair: tuple[StoredFrame, StoredFrame]) -> StoredFrame:
        previous, frame = pair
        samples, control = self._samples(frame), frame.control
        if (
            control
            and previous.control
            and control[1:5] == previous.control[1:5]
            and frame.only_replaces
            and previous.only_replaces
        ):
            rows, columns = bounding_box((samples != self._samples(previous)).any(axis=2))
            samples = samples[rows, columns]
            place = control[3] + columns.start, control[4] + rows.start
            control = (0, samples.shape[1], samples.shape[0], *place, *control[5:])
        return StoredFrame(control, [Layout.of(samples, self.depth).compress(1)])


def _frame_chunks(frames: Iterable[StoredFrame]) -> Iterator[Chunk]:
    """Controls and the data of all but the first image are numbered in one sequence."""
    sequence = count()
    for number, frame in enumerate(frames):
        if frame.control:
            yield b"fcTL", FRAME_CONTROL.pack(next(sequence), *frame.control[1:])
        for name, body in data_chunks(b"".join(frame.parts)):
            yield (b"fdAT", next(sequence).to_bytes(4) + body) if number else (name, body)
