"""GIF's container: a screen, then extensions and images, each ending in a run of sub-blocks."""

import struct
from dataclasses import dataclass

import numpy as np

from huetree.core.file_bytes import FileBytes

# Signature, width, height, flags, background index and pixel aspect.
SCREEN = struct.Struct("<6sHHBBB")
# Introducer, left, top, width, height and flags.
DESCRIPTOR = struct.Struct("<cHHHHB")
# Of a graphic control extension: flags, delay in hundredths of a second and transparent index.
CONTROL = struct.Struct("<BHB")
EXTENSION, IMAGE, TRAILER = b"!", b",", b";"
PLAIN_TEXT, GRAPHIC_CONTROL, COMMENT, APPLICATION = b"\x01", b"\xf9", b"\xfe", b"\xff"
LOOP_APPLICATIONS, ICC_APPLICATION = (b"NETSCAPE2.0", b"ANIMEXTS1.0"), b"ICCRGBG1012"
# XMP is not cut into sub-blocks. Wherever a reader that skips it lands, this leads to the end.
XMP_TRAILER = b"\x01" + bytes(range(255, -1, -1)) + b"\0"
XMP_APPLICATION = b"XMP DataXMP"
# How a comment introduces each field of `Tags`.
RIGHTS_LABELS = {"copyright": b"Copyright: ", "artist": b"Author: "}
HAS_TABLE, INTERLACED = 0x80, 0x40
# Disposal methods: what becomes of a frame's rectangle once its time is over.
KEEP, CLEAR, RESTORE = 1, 2, 3
MAX_COLORS = 256
BLOCK_BYTES = 255
# Sub-blocks are skipped in a window on the file.
WINDOW_BYTES = 1 << 14


@dataclass(frozen=True)
class Block:
    """An extension or an image, as offsets into the file. Its sub-blocks start at `body`."""

    kind: bytes
    # Which extension it is.
    label: bytes
    start: int
    body: int
    end: int
    terminated: bool = True


def table_bytes(flags: int) -> int:
    """The length of the colour table that follows a screen or an image with these flags."""
    return 6 << (flags & 7) if flags & HAS_TABLE else 0


def read_blocks(data: FileBytes) -> list[Block]:
    """The blocks after the screen, up to the trailer, the file's end or a byte that starts none.

    The last image may lack its terminator. Any other end within a block is an error.
    """
    blocks = []
    at = SCREEN.size + table_bytes(SCREEN.unpack(data[: SCREEN.size])[3])
    while (kind := (opening := data.read(at, DESCRIPTOR.size))[:1]) in (EXTENSION, IMAGE):
        body = at + 2
        if kind == IMAGE:
            # The table is followed by LZW's code size.
            body = at + DESCRIPTOR.size + table_bytes(DESCRIPTOR.unpack(opening)[5]) + 1
        end = _after_sub_blocks(data, body)
        following = data.read(end, 2)
        terminated = following.startswith(b"\0")
        at_the_end = body < end <= len(data) and following in (b"", TRAILER)
        if not terminated and not (kind == IMAGE and at_the_end):
            raise ValueError("the file ends early")
        label = opening[1:2] if kind == EXTENSION else b""
        blocks.append(Block(kind, label, at, body, end + terminated, terminated))
        at = end + terminated
    return blocks


def _after_sub_blocks(data: FileBytes, at: int) -> int:
    """Where a run of them has its terminator, or reaches the file's last byte."""
    while window := data[at : min(at + WINDOW_BYTES, len(data) - 1)]:
        skipped, size = 0, len(window)
        while skipped < size and (length := window[skipped]):
            skipped += length + 1
        at += skipped
        if skipped < size:
            break
    return at


def as_sub_blocks(content: bytes) -> bytes:
    """Content cut into sub-blocks, with their terminator."""
    whole = len(content) // BLOCK_BYTES
    blocks = np.full((whole, 1 + BLOCK_BYTES), BLOCK_BYTES, np.uint8)
    blocks[:, 1:] = np.frombuffer(content, np.uint8, whole * BLOCK_BYTES).reshape(-1, BLOCK_BYTES)
    rest = content[whole * BLOCK_BYTES :]
    return blocks.tobytes() + (rest and len(rest).to_bytes() + rest) + b"\0"


def sub_blocks(data: FileBytes, block: Block) -> list[bytes]:
    parts, at, body = [], 0, data[block.body : block.end]
    while at < len(body) and (length := body[at]):
        parts.append(body[at + 1 : at + 1 + length])
        at += length + 1
    return parts
