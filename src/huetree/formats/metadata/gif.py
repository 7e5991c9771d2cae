"""Stripping a GIF's extensions."""

from collections.abc import Iterator

from huetree.core.file_bytes import FileBytes
from huetree.formats.gif import blocks as gif
from huetree.formats.metadata.privacy import ATTACHED, OTHER, Stripper

DISPLAY_APPLICATIONS = (*gif.LOOP_APPLICATIONS, gif.ICC_APPLICATION)
BLOCK_APPLICATIONS = {
    gif.XMP_APPLICATION: "xmp",
    b"MGKIPTC0000": "iptc",
    b"MGK8BIM0000": "photoshop",
}


def application_of(data: FileBytes, block: gif.Block) -> bytes | None:
    """The name of an application extension, or None for another block."""
    if block.label != gif.APPLICATION:
        return None
    return data.read(block.body + 1, data.read(block.body, 1)[0])


def is_metadata(data: FileBytes, block: gif.Block) -> bool:
    """Whether a block is a comment, or an application's extension that does not time the frames."""
    name = application_of(data, block)
    if name is None:
        return block.label == gif.COMMENT
    return name not in gif.LOOP_APPLICATIONS


def strip_gif(data: FileBytes, stripper: Stripper) -> Iterator[bytes]:
    blocks = gif.read_blocks(data)
    yield data[: blocks[0].start]
    for block in blocks:
        name = application_of(data, block) or b""
        if name in BLOCK_APPLICATIONS:
            yield _strip_application(data, block, name, stripper)
        elif stripper.everything and is_metadata(data, block) and name not in DISPLAY_APPLICATIONS:
            stripper.drop(OTHER)
        else:
            yield data[block.start : block.end]
    rest = data[blocks[-1].end :]
    if stripper.everything and len(rest) > len(gif.TRAILER):
        rest = gif.TRAILER + stripper.drop(ATTACHED)
    yield stripper.edit("attached", rest)


def _strip_application(data: FileBytes, block: gif.Block, name: bytes, stripper: Stripper) -> bytes:
    whole, named = data[block.start : block.end], block.body - block.start + 1 + len(name)
    if whole.endswith(gif.XMP_TRAILER):
        packet = stripper.edit("xmp", whole[named : -len(gif.XMP_TRAILER)])
        return packet and whole[:named] + packet + gif.XMP_TRAILER
    old = b"".join(gif.sub_blocks(data, block)[1:])
    if (new := stripper.edit(BLOCK_APPLICATIONS[name], old)) == old:
        return whole
    return new and whole[:named] + gif.as_sub_blocks(new)
