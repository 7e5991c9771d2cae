"""Stripping a GIF's extensions."""

from huetree.formats.gif import blocks as gif
from huetree.formats.metadata.privacy import ATTACHED, OTHER, Stripper

DISPLAY_APPLICATIONS = (*gif.LOOP_APPLICATIONS, gif.ICC_APPLICATION)
BLOCK_APPLICATIONS = {
    gif.XMP_APPLICATION: "xmp",
    b"MGKIPTC0000": "iptc",
    b"MGK8BIM0000": "photoshop",
}


def application_of(data: bytes, block: gif.Block) -> bytes | None:
    """The name of an application extension, or None for another block."""
    if not data.startswith(gif.EXTENSION + gif.APPLICATION, block.start):
        return None
    return data[block.body + 1 : block.body + 1 + data[block.body]]


def is_metadata(data: bytes, block: gif.Block) -> bool:
    """Whether a block is a comment, or an application's extension that does not time the frames."""
    name = application_of(data, block)
    if name is None:
        return data.startswith(gif.EXTENSION + gif.COMMENT, block.start)
    return name not in gif.LOOP_APPLICATIONS


def strip_gif(data: bytes, stripper: Stripper) -> bytes:
    blocks = gif.read_blocks(data)
    parts, rest = [data[: blocks[0].start]], data[blocks[-1].end :]
    for block in blocks:
        name = application_of(data, block) or b""
        if name in BLOCK_APPLICATIONS:
            parts.append(_strip_application(data, block, name, stripper))
        elif stripper.everything and is_metadata(data, block) and name not in DISPLAY_APPLICATIONS:
            stripper.drop(OTHER)
        else:
            parts.append(data[block.start : block.end])
    if stripper.everything and len(rest) > len(gif.TRAILER):
        rest = gif.TRAILER + stripper.drop(ATTACHED)
    return b"".join([*parts, stripper.edit("attached", rest)])


def _strip_application(data: bytes, block: gif.Block, name: bytes, stripper: Stripper) -> bytes:
    whole, named = data[block.start : block.end], block.body - block.start + 1 + len(name)
    if whole.endswith(gif.XMP_TRAILER):
        packet = stripper.edit("xmp", whole[named : -len(gif.XMP_TRAILER)])
        return packet and whole[:named] + packet + gif.XMP_TRAILER
    old = b"".join(gif.sub_blocks(data, block)[1:])
    if (new := stripper.edit(BLOCK_APPLICATIONS[name], old)) == old:
        return whole
    return new and whole[:named] + gif.as_sub_blocks(new)
