"""WebP's RIFF container, and stripping its chunks."""

import struct
from collections.abc import Iterable

from huetree.formats.metadata.privacy import ATTACHED, OTHER, Stripper
from huetree.formats.png.chunks import Chunk

HEADER_BYTES = 12
DISPLAY_CHUNKS = (b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ANIM", b"ANMF", b"ICCP")
# The chunks that hold a block of metadata: its kind, and the flag in VP8X that announces it.
BLOCK_CHUNKS = {b"EXIF": ("exif", 0x08), b"XMP ": ("xmp", 0x04), b"PSAI": ("photoshop", 0)}
BLOCK_CHUNKS |= {b"XMP\0": ("xmp", 0x04), b"C2PA": ("c2pa", 0)}


def read_riff_chunks(content: bytes) -> list[Chunk]:
    chunks, start = [], 0
    while start + 8 <= len(content):
        name, length = struct.unpack_from("<4sI", content, start)
        chunks.append((name, content[start + 8 : start + 8 + length]))
        start += 8 + length + length % 2
    return chunks


def join_riff_chunks(chunks: Iterable[Chunk]) -> bytes:
    return b"".join(
        struct.pack("<4sI", name, len(body)) + body + bytes(len(body) % 2) for name, body in chunks
    )


def split_webp(data: bytes) -> tuple[list[Chunk], bytes]:
    """A file's chunks, and what follows its end."""
    end = 8 + int.from_bytes(data[4:8], "little")
    return read_riff_chunks(data[HEADER_BYTES:end]), data[end:]


def join_webp(chunks: Iterable[Chunk]) -> bytes:
    return join_riff_chunks([(b"RIFF", b"WEBP" + join_riff_chunks(chunks))])


def strip_webp(data: bytes, stripper: Stripper) -> bytes:
    chunks, attached = split_webp(data)
    kept, lost_flags = [], 0
    for name, body in chunks:
        if name in BLOCK_CHUNKS:
            kind, flag = BLOCK_CHUNKS[name]
            if block := stripper.edit(kind, body):
                kept.append((name, block))
            else:
                lost_flags |= flag
        elif stripper.everything and name not in DISPLAY_CHUNKS:
            stripper.drop(OTHER)
        else:
            kept.append((name, body))
    name, body = kept[0]
    if name == b"VP8X":
        kept[0] = name, bytes([body[0] & ~lost_flags]) + body[1:]
    if attached and stripper.everything:
        attached = stripper.drop(ATTACHED)
    attached = stripper.edit("attached", attached)
    return join_webp(kept) + attached if stripper.removed else data
