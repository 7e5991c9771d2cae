"""Stripping a WebP's chunks."""

from collections.abc import Iterator

from huetree.core.file_bytes import FileBytes
from huetree.formats.metadata.privacy import ATTACHED, OTHER, Stripper
from huetree.formats.webp.chunks import HAS_EXIF, HAS_XMP, Chunk, split_webp, stream_file

DISPLAY_CHUNKS = (b"VP8X", b"VP8 ", b"VP8L", b"ALPH", b"ANIM", b"ANMF", b"ICCP")
# The chunks that hold a block of metadata: its kind, and the flag in VP8X that announces it.
BLOCK_CHUNKS = {b"EXIF": ("exif", HAS_EXIF), b"XMP ": ("xmp", HAS_XMP), b"PSAI": ("photoshop", 0)}
BLOCK_CHUNKS |= {b"XMP\0": ("xmp", HAS_XMP), b"C2PA": ("c2pa", 0)}


def strip_webp(data: FileBytes, stripper: Stripper) -> Iterator[bytes]:
    chunks, attached = split_webp(data)
    kept: list[Chunk] = []
    lost_flags = 0
    for name, body in chunks:
        if name in BLOCK_CHUNKS:
            kind, flag = BLOCK_CHUNKS[name]
            if block := stripper.edit(kind, body[:]):
                kept.append((name, block))
            else:
                lost_flags |= flag
        elif stripper.everything and name not in DISPLAY_CHUNKS:
            stripper.drop(OTHER)
        else:
            kept.append((name, body))
    name, body = kept[0]
    if name == b"VP8X":
        kept[0] = name, bytes([body[:1][0] & ~lost_flags]) + body[1:]
    if attached and stripper.everything:
        attached = stripper.drop(ATTACHED)
    return stream_file(kept, stripper.edit("attached", attached))
