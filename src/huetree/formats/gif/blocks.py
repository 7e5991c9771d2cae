"""GIF's container: a screen, then extensions and images, each ending in a run of sub-blocks."""

import struct
from dataclasses import dataclass

# Signature, width, height, flags, background index and pixel aspect.
SCREEN = struct.Struct("<6sHHBBB")
# Introducer, left, top, width, height and flags.
DESCRIPTOR = struct.Struct("<cHHHHB")
# Of a graphic control extension: flags, delay in hundredths of a second and transparent index.
CONTROL = struct.Struct("<BHB")
EXTENSION, IMAGE, TRAILER = b"!", b",", b";"
GRAPHIC_CONTROL, COMMENT, APPLICATION = b"\xf9", b"\xfe", b"\xff"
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


@dataclass(frozen=True)
class Block:
    """An extension or an image, as offsets into the file. Its sub-blocks start at `body`."""

    kind: bytes
    start: int
    body: int
    end: int
    terminated: bool = True


def table_bytes(flags: int) -> int:
    """The length of the colour table that follows a screen or an image with these flags."""
    return 6 << (flags & 7) if flags & HAS_TABLE else 0


def read_blocks(data: bytes) -> list[Block]:
    """The blocks after the screen, up to the trailer, the file's end or a byte that starts none.

    The last image may lack its terminator. Any other end within a block is an error.
    """
    blocks = []
    at = SCREEN.size + table_bytes(SCREEN.unpack_from(data)[3])
    while (kind := data[at : at + 1]) in (EXTENSION, IMAGE):
        body = at + 2
        if kind == IMAGE:
            # The table is followed by LZW's code size.
            body = at + DESCRIPTOR.size + table_bytes(DESCRIPTOR.unpack_from(data, at)[5]) + 1
        end, last = body, len(data) - 1
        while end < last and (length := data[end]):
            end += length + 1
        terminated = data[end : end + 1] == b"\0"
        at_the_end = body < end <= len(data) and data[end:] in (b"", TRAILER)
        if not terminated and not (kind == IMAGE and at_the_end):
            raise ValueError("the file ends early")
        blocks.append(Block(kind, at, body, end + terminated, terminated))
        at = end + terminated
    return blocks


def as_sub_blocks(content: bytes) -> bytes:
    """Content cut into sub-blocks, with their terminator."""
    pieces = (content[at : at + BLOCK_BYTES] for at in range(0, len(content), BLOCK_BYTES))
    return b"".join([*(len(piece).to_bytes() + piece for piece in pieces), b"\0"])


def sub_blocks(data: bytes, block: Block) -> list[bytes]:
    parts, at = [], block.body
    while at < block.end and (length := data[at]):
        parts.append(data[at + 1 : at + 1 + length])
        at += length + 1
    return parts
