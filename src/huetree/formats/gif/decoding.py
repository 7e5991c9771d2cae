"""Reading GIF, with frames composed as the specification says and Chromium does."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.file_bytes import FileBytes
from huetree.formats.codecs.exif import rights_in, text_of_bytes
from huetree.formats.decoder import Decoder
from huetree.formats.gif import blocks as gif
from huetree.formats.picture import Picture, Tags
from huetree.kernels.formats import gif_frames, lzw

# Some encoders write 4 for "restore to previous", and browsers take it so.
DISPOSALS = {gif.CLEAR: gif.CLEAR, gif.RESTORE: gif.RESTORE, 4: gif.RESTORE}
# The first row and the step of each pass of an interlaced image.
PASSES = ((0, 8), (4, 8), (2, 4), (1, 2))
GREY_RAMP = bytes(level for level in range(256) for _ in range(3))
MAX_CODE_SIZE = 11


@dataclass(frozen=True)
class StoredFrame:
    """One image of the file, with what its graphic control extension says."""

    block: gif.Block
    left: int
    top: int
    width: int
    height: int
    interlaced: bool
    table: bytes
    duration: float
    disposal: int
    transparent: int | None

    @property
    def box(self) -> tuple[slice, slice]:
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)

    def colors(self) -> NDArray[np.uint8]:
        """All 256 entries as RGBA. Browsers show an index beyond the table as black."""
        colors = np.full((gif.MAX_COLORS, 4), (0, 0, 0, 255), np.uint8)
        colors[: len(self.table) // 3, :3] = np.frombuffer(self.table, np.uint8).reshape(-1, 3)
        if self.transparent is not None:
            colors[self.transparent, 3] = 0
        return colors

    def rows(self) -> NDArray[np.intc]:
        """Where each stored row goes."""
        passes = PASSES if self.interlaced else [(0, 1)]
        return np.concatenate([np.arange(y, self.height, n, dtype=np.intc) for y, n in passes])


class GifDecoder(Decoder):
    def __init__(self, file: IO[bytes]) -> None:
        self.data = FileBytes(file)
        self.blocks = gif.read_blocks(self.data)
        _, width, height, flags, *_ = gif.SCREEN.unpack(self.data[: gif.SCREEN.size])
        self.tags, self.plays = Tags(), 1
        self.stored = list(
            self._read_frames(self.data.read(gif.SCREEN.size, gif.table_bytes(flags)))
        )
        if not self.stored:
            raise ValueError("the file ends before any image")
        self.count, self.animated = len(self.stored), len(self.stored) > 1
        # The screen grows to hold the first frame. Later ones are clipped to it.
        first = self.stored[0]
        self.height = max(height, first.top + first.height)
        self.width = max(width, first.left + first.width)
        area = self.height * self.width
        self.hidden_pixels = sum(max(each.width * each.height - area, 0) for each in self.stored)

    def shape(self, page: int) -> tuple[int, int, int]:
        return self.height, self.width, 4

    def picture(self, page: int) -> Picture:
        canvas = next(islice(self._canvases(), page, None))
        if not self.animated and canvas.shape[2] == 3 and self._is_grey_ramp():
            canvas = canvas[..., 0].copy()
        return Picture(canvas, self.tags)

    def frames(self) -> Iterator[tuple[Picture, float]]:
        for canvas, frame in zip(self._canvases(), self.stored, strict=True):
            yield Picture(canvas.copy(), self.tags), frame.duration

    def used_palette(self) -> NDArray[np.uint8] | None:
        return self.stored[0].colors()[np.unique(self.indices(self.stored[0]))]

    def indices(self, frame: StoredFrame) -> NDArray[np.uint8]:
        """A frame's indices in the order of the file, which may hold fewer than it should."""
        code_size, size = self.data.read(frame.block.body - 1, 1)[0], frame.width * frame.height
        if not 0 < code_size <= MAX_CODE_SIZE:
            raise ValueError(f"an LZW code size of {code_size}")
        out = np.empty(size + lzw.slack(), np.uint8)
        codes = b"".join(gif.sub_blocks(self.data, frame.block))
        length = lzw.decompress(codes, code_size, out)
        if length < 0:
            raise ValueError("an invalid LZW code")
        if length < size:
            if not frame.block.terminated:
                raise ValueError("the file ends early")
            self.note("a frame holds too few pixels, and the rest of it is not drawn")
        return out[:length]

    def _read_frames(self, shared: bytes) -> Iterator[StoredFrame]:
        data, blocks, control = self.data, self.blocks, None
        for block in blocks:
            if block.kind == gif.IMAGE:
                yield _stored_frame(data, block, shared, control or bytes(gif.CONTROL.size))
                control = None
            elif block.label == gif.GRAPHIC_CONTROL:
                control = b"".join(gif.sub_blocks(data, block))
            elif block.label == gif.APPLICATION:
                self._read_application(*gif.sub_blocks(data, block))
                if data.startswith(gif.XMP_APPLICATION, block.body + 1):
                    self._read_xmp(data[block.body + 1 : block.end])
            elif block.label == gif.COMMENT:
                self._read_comment(b"".join(gif.sub_blocks(data, block)))
        rest = data.part(blocks[-1].end if blocks else len(data), len(data))
        if not rest.startswith(gif.TRAILER):
            if control is not None:
                raise ValueError("a frame is announced and missing")
            self.note(
                f"its last {len(rest):,} bytes are no GIF blocks, and are skipped"
                if rest
                else "it has no GIF trailer: its frames are whole, but later ones may be missing"
            )

    def _read_application(self, name: bytes = b"", *parts: bytes) -> None:
        if name == gif.ICC_APPLICATION:
            self.tags = replace(self.tags, icc=b"".join(parts) or None)
        for part in parts if name in gif.LOOP_APPLICATIONS else ():
            if len(part) == 3 and part[0] == 1:
                # A GIF counts the repeats after the first play.
                repeats = int.from_bytes(part[1:], "little")
                self.plays = repeats and repeats + 1

    def _read_xmp(self, extension: bytes) -> None:
        packet = extension.removeprefix(gif.XMP_APPLICATION).removesuffix(gif.XMP_TRAILER)
        found = {field: text for field, text in rights_in({}, packet).items() if text}
        self.tags = replace(self.tags, **found)

    def _read_comment(self, comment: bytes) -> None:
        for field, label in gif.RIGHTS_LABELS.items():
            if comment.startswith(label):
                found: dict[str, Any] = {field: text_of_bytes(comment.removeprefix(label))}
                self.tags = replace(self.tags, **found)

    def _canvases(self) -> Iterator[NDArray[np.uint8]]:
        """One array, which shows each frame in turn. Uncovered screen is transparent."""
        first = self.stored[0]
        opening = self.indices(first)
        opaque = (
            len(opening) == self.height * self.width
            and first.transparent is None
            and (first.disposal == gif.KEEP or not self.animated)
            and all(frame.disposal != gif.CLEAR for frame in self.stored[:-1])
        )
        canvas = np.zeros((self.height, self.width, 3 if opaque else 4), np.uint8)
        for frame in self.stored:
            area = canvas[frame.box]
            before = area.copy() if frame.disposal == gif.RESTORE else 0
            indices = opening if frame is first else self.indices(frame)
            # A still keeps the colour of its transparent entry, as an indexed PNG does.
            skipped = -1 if frame.transparent is None or not self.animated else frame.transparent
            rows, colors = frame.rows() + np.intc(frame.top), frame.colors()
            gif_frames.draw(indices, frame.width, frame.left, rows, colors, skipped, canvas)
            yield canvas
            if frame.disposal != gif.KEEP:
                area[...] = before

    def _is_grey_ramp(self) -> bool:
        """Whether each index is its own grey level, which is how grey images are stored."""
        return bool(self.stored[0].table) and GREY_RAMP.startswith(self.stored[0].table)


def _stored_frame(data: FileBytes, block: gif.Block, shared: bytes, control: bytes) -> StoredFrame:
    opening = data[block.start : block.body - 1]
    _, left, top, width, height, flags = gif.DESCRIPTOR.unpack_from(opening)
    control_flags, hundredths, transparent = gif.CONTROL.unpack_from(control)
    return StoredFrame(
        block,
        left,
        top,
        width,
        height,
        interlaced=bool(flags & gif.INTERLACED),
        table=opening[gif.DESCRIPTOR.size :] or shared,
        duration=10.0 * hundredths,
        disposal=DISPOSALS.get(control_flags >> 2 & 7, gif.KEEP),
        transparent=transparent if control_flags & 1 else None,
    )
