"""Storing the frames of a GIF anew, with their own indices and tables, between its extensions."""

from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from huetree.core.file_bytes import FileBytes, Spooled
from huetree.formats.gif import blocks as gif
from huetree.formats.gif.decoding import GifDecoder, StoredFrame
from huetree.formats.gif.encoding import frame_control, image_data
from huetree.formats.indexed_frames import bounding_box
from huetree.formats.metadata.gif import is_metadata
from huetree.palettes.indexed import Indexed
from huetree.shrinking.container import Container, Reduced

# The version that has graphic control extensions.
SIGNATURE = b"GIF89a"
# With a table for each scene of so many frames on average, a GIF has been reduced already.
SCENE_FRAMES = 4


class GifContainer(Container):
    def __init__(self, data: FileBytes) -> None:
        self.data, self.decoder = data, GifDecoder(data.open())
        self.blocks, self.may_gain_again = self.decoder.blocks, self.decoder.animated
        self.rest = data[self.blocks[-1].end :] or gif.TRAILER
        self.has_text = any(block.label == gif.PLAIN_TEXT for block in self.blocks)

    @property
    def takes_palette(self) -> bool:
        # Text is drawn in colours of the old table.
        if self.has_text:
            return False
        # A frame of one pixel only passes the time, with whatever table costs least.
        drawing = (frame for frame in self.decoder.stored if frame.width * frame.height > 1)
        changes = sum(one.table != other.table for one, other in pairwise(drawing))
        return (changes + 1) * SCENE_FRAMES > len(self.decoder.stored)

    def unturned(self) -> Iterator[bytes]:
        return self.data.pieces()

    def recompressed(self, most_bytes: float, threads: int | None) -> Iterator[bytes]:
        header, blocks = self.data[: self.blocks[0].start], self.blocks
        if self._only_paints_over():
            images, header = self._differences(), SIGNATURE + header[len(SIGNATURE) :]
            blocks = [block for block in blocks if block.label != gif.GRAPHIC_CONTROL]
        else:
            images = self._without_margins() if self._is_sticker() else self._whole_images()
        yield header
        for block in blocks:
            yield next(images) if block.kind == gif.IMAGE else self.data[block.start : block.end]
        yield self.rest

    def with_pixels(self, result: Reduced, threads: int | None) -> Iterator[bytes] | None:
        if isinstance(result, Indexed):
            return None
        new = Spooled(result.stream("gif", effort="best", threads=threads))
        # The loop extension stays the first block, where some readers look for it.
        first = next(each for each in gif.read_blocks(new) if each.label == gif.GRAPHIC_CONTROL)
        kept = [self.data[b.start : b.end] for b in self.blocks if is_metadata(self.data, b)]
        aspect = gif.SCREEN.size - 1
        header = new[:aspect] + self.data[aspect : aspect + 1] + new[aspect + 1 : first.start]
        return chain([header], kept, new.part(first.start, -len(gif.TRAILER)).pieces(), [self.rest])

    def _only_paints_over(self) -> bool:
        """Whether disposal never shows. Readers differ on it, so only then are frames changed."""
        frames, screen = self.decoder.stored, (self.decoder.height, self.decoder.width)
        kept = all(frame.disposal == gif.KEEP for frame in frames)
        covered = all(
            (frame.height, frame.width) == screen and frame.transparent is None for frame in frames
        )
        return (kept or covered) and self._is_plain_animation()

    def _is_sticker(self) -> bool:
        """Whether the screen starts with one entry for transparent, which all frames share."""
        first, *_ = frames = self.decoder.stored
        return (
            first.transparent is not None
            and (first.height, first.width) == (self.decoder.height, self.decoder.width)
            and len({(frame.table, frame.transparent) for frame in frames}) == 1
            and all(frame.disposal != gif.RESTORE for frame in frames)
            and self._is_plain_animation()
        )

    def _is_plain_animation(self) -> bool:
        height, width = self.decoder.height, self.decoder.width
        inside = all(
            0 < frame.height <= height - frame.top and 0 < frame.width <= width - frame.left
            for frame in self.decoder.stored
        )
        return self.decoder.animated and inside and not self.has_text

    def _without_margins(self) -> Iterator[bytes]:
        """Each image after the first cut down to what it draws or wipes."""
        drawn = np.zeros((self.decoder.height, self.decoder.width), bool)
        for number, frame in enumerate(self.decoder.stored):
            stored = self.decoder.indices(frame)
            image = self._whole_image(frame, stored)
            if len(stored) < frame.width * frame.height:
                drawn[frame.box] = True
            else:
                indices = _in_rows(frame, stored)
                needed = indices != frame.transparent
                drawn[frame.box] |= needed
                if frame.disposal == gif.CLEAR:
                    needed, drawn[frame.box] = drawn[frame.box].copy(), False
                if number:
                    image = min(image, self._patch(frame, indices, needed)[0], key=len)
            yield image

    def _whole_images(self) -> Iterator[bytes]:
        """Each image with only its codes redone."""
        for frame in self.decoder.stored:
            yield self._whole_image(frame, self.decoder.indices(frame))

    def _whole_image(self, frame: StoredFrame, indices: NDArray[np.uint8]) -> bytes:
        block = frame.block
        old = self.data[block.start : block.end]
        if not 0 < len(indices) == frame.width * frame.height:
            return old
        return min(old, self.data[block.start : block.body - 1] + image_data(indices), key=len)

    def _differences(self) -> Iterator[bytes]:
        """Each frame's control and image, cut down to what it changes."""
        frames = self.decoder.stored
        # Under one table, two indices stay apart even if they have the same colour.
        has_one_table = len({frame.table for frame in frames}) == 1
        screen = np.full((self.decoder.height, self.decoder.width), -1, np.int64)
        for number, frame in enumerate(frames):
            stored, see_through = self.decoder.indices(frame), frame.transparent
            image = self._whole_image(frame, stored)
            if len(stored) < frame.width * frame.height:
                screen[...] = -1
            else:
                indices = _in_rows(frame, stored)
                values = indices if has_one_table else frame.colors().view(np.uint32)[indices, 0]
                changed = (values != screen[frame.box]) & (indices != frame.transparent)
                np.copyto(screen[frame.box], values, where=changed)
                if number:
                    patch, hole = self._patch(frame, indices, changed)
                    if len(patch) < len(image):
                        image, see_through = patch, hole
            yield frame_control(round(frame.duration / 10), gif.KEEP, see_through) + image

    def _patch(
        self, frame: StoredFrame, indices: NDArray[np.uint8], changed: NDArray[np.bool_]
    ) -> tuple[bytes, int | None]:
        """An image of the changed rectangle, and the index through which the rest shows."""
        rows, columns = box = bounding_box(changed)
        patch, changed, hole = indices[box].ravel(), changed[box].ravel(), frame.transparent
        if hole is None and not changed.all():
            uses = np.bincount(patch[changed], minlength=gif.MAX_COLORS)[: len(frame.table) // 3]
            hole = next(iter(np.flatnonzero(uses == 0).tolist()), None)
        ways = [(patch, patch)]
        if hole is not None:
            holed = np.where(changed, patch, np.uint8(hole))
            ways = [(holed, patch), (patch, holed)]
        old = self.data[frame.block.start : frame.block.body - 1]
        place = frame.left + columns.start, frame.top + rows.start
        flags = gif.DESCRIPTOR.unpack_from(old)[-1] & ~gif.INTERLACED
        descriptor = gif.DESCRIPTOR.pack(gif.IMAGE, *place, *indices[box].shape[::-1], flags)
        codes = min((image_data(*way) for way in ways), key=len)
        return descriptor + old[gif.DESCRIPTOR.size :] + codes, hole


def _in_rows(frame: StoredFrame, stored: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """A frame's indices from top to bottom, whether it is interlaced or not."""
    return stored.reshape(frame.height, frame.width)[np.argsort(frame.rows())]
