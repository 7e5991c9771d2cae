"""Stripping EXIF blocks and TIFF files, which share their structure and their tags."""

import re
import struct

import numpy as np

from huetree.formats.metadata.ifd import (
    EXIF_IFD,
    GPS_IFD,
    INTEROPERABILITY_IFD,
    SUB_IFDS,
    THUMBNAIL,
    Directory,
    Field,
    Ifds,
)
from huetree.formats.metadata.privacy import CAMERA, LOCATION, OTHER, Stripper, private_kind

EXIF_PREFIX = b"Exif\0\0"
DESCRIPTION, MAKER_NOTE, GDAL_METADATA = 270, 37500, 42112
CAMERA_TAGS = {
    *(271, 272, 316),  # make, model, and the host computer, where phones repeat their model
    *(42016, 42032, 42033),  # the picture's unique ID, the camera's owner and serial number
    *(42035, 42036, 42037),  # the lens's make, model and serial number
    *(50708, 50709, 50735, 50740, 51105),  # DNG's models, serial number, maker note and label
    *(65000, 65001, 65002),  # Camera Raw's owner, serial number and lens
}
# Outside the EXIF directory, these numbers are free for any program to use.
REUSABLE_TAGS = 65000
NESTED_BLOCKS = {700: "xmp", 33723: "iptc", 34377: "photoshop"}
# What stays of EXIF when all else goes.
DISPLAY_TAGS = {
    *(274, 282, 283, 296, 40962, 40963),  # orientation, resolution and size
    *(318, 319, 529, 34675, 40961, 42240),  # white, primaries, matrix, profile, space and gamma
    *(EXIF_IFD, INTEROPERABILITY_IFD, 1),  # the way to the index that marks Adobe RGB
}
# What goes then from a TIFF, whose other tags may be needed to read it: names, description,
# software, date, artist, rating, copyright, IPTC, Photoshop's resources and Windows' texts.
DESCRIPTIVE_TAGS = {269, DESCRIPTION, 285, 305, 306, 315, 18246, 18249, 33432, 33723, 34377}
DESCRIPTIVE_TAGS |= set(range(40091, 40096))
# tifffile, ImageJ and OME keep a stack's axes in the description.
STRUCTURED_DESCRIPTIONS = (b"{", b"ImageJ=", b"<?xml", b"<OME")
GDAL_EXIF_ITEM = re.compile(rb'<Item name="EXIF_(\w+)"[^<>]*>[^<]*</Item>')
APPLE_HEADER, APPLE_HEADROOM_TAGS, SIGNED_RATIONAL = b"Apple iOS\0\0\x01MM", (33, 48), 10


def strip_exif(block: bytes, stripper: Stripper) -> bytes:
    """A block of EXIF data, with or without the prefix that it has in JPEG."""
    if block.startswith(EXIF_PREFIX):
        rest = strip_exif(block.removeprefix(EXIF_PREFIX), stripper)
        return rest and EXIF_PREFIX + rest
    if not block.strip(b"\0"):
        return block
    ifds = Ifds(block)
    first = next(ifds.directories())
    if stripper.everything and ifds.number(first.link):
        ifds.set_number(first.link, 0)
        stripper.drop(OTHER)
    _strip_directories(ifds, stripper, is_file=False)
    if ifds.data == block:
        return block
    return ifds.compacted() if any(each.fields for each in ifds.directories()) else b""


def strip_tiff(data: bytes, stripper: Stripper) -> bytes:
    """A TIFF file. Nothing moves, since private tags may hold offsets."""
    ifds = Ifds(data)
    _strip_directories(ifds, stripper, is_file=True)
    if ifds.data == data:
        return data
    unused = Ifds(data).in_use()
    unused[ifds.in_use()] = False
    np.frombuffer(ifds.data, np.uint8)[unused] = 0
    return bytes(ifds.data)


def _strip_directories(ifds: Ifds, stripper: Stripper, is_file: bool) -> None:
    for directory in list(ifds.directories()):
        if directory.parent == GPS_IFD:
            continue
        for span in ifds.blobs(directory, [THUMBNAIL]):
            ifds.data[span] = stripper.edit("attached", bytes(ifds.data[span]))
        kept = []
        for field in directory.fields:
            if kind := _unwanted_kind(ifds, directory, field, stripper.everything, is_file):
                stripper.drop(kind)
            elif _strip_value(ifds, field, stripper):
                kept.append(field)
        if kept != directory.fields:
            ifds.keep_only(directory, kept)


def _unwanted_kind(
    ifds: Ifds, directory: Directory, field: Field, everything: bool, is_file: bool
) -> str | None:
    tag, holds_pixels = field.tag, is_file and directory.parent in (0, SUB_IFDS)
    if tag == GPS_IFD:
        return LOCATION
    if tag in CAMERA_TAGS and not (holds_pixels and tag >= REUSABLE_TAGS):
        return CAMERA
    if not everything:
        return None
    if not holds_pixels:
        return None if tag in DISPLAY_TAGS else OTHER
    if tag == DESCRIPTION and ifds.data[field.value].startswith(STRUCTURED_DESCRIPTIONS):
        return None
    return OTHER if tag in DESCRIPTIVE_TAGS else None


def _strip_value(ifds: Ifds, field: Field, stripper: Stripper) -> bool:
    """Strip the block that a field holds, if it holds one. Return whether the field stays."""
    if field.tag not in (*NESTED_BLOCKS, MAKER_NOTE, GDAL_METADATA):
        return True
    old = bytes(ifds.data[field.value])
    if field.tag == MAKER_NOTE:
        new = _apple_headroom(old)
        if new != old:
            stripper.drop(CAMERA)
    elif field.tag == GDAL_METADATA:
        # GDAL copies a photo's EXIF data here when it converts one.
        new = GDAL_EXIF_ITEM.sub(
            lambda item: stripper.drop(kind) if (kind := private_kind(item[1])) else item[0], old
        )
    else:
        new = stripper.edit(NESTED_BLOCKS[field.tag], old)
    if new and new != old:
        ifds.shorten(field, new)
    return bool(new) or not old


def _apple_headroom(note: bytes) -> bytes:
    """A maker note of only the two numbers without which an iPhone's gain map is not shown."""
    if not note.startswith(APPLE_HEADER):
        return b""
    # Its offsets count from the start of the note, so a TIFF header can stand in for Apple's.
    header = struct.pack(">4sI6x", b"MM\0*", len(APPLE_HEADER))
    ifds = Ifds(header + note[len(header) :].ljust(2, b"\0"))
    fields = ifds.directory(len(header)).fields
    values = {each.tag: ifds.data[each.value] for each in fields if each.tag in APPLE_HEADROOM_TAGS}
    values = {tag: value for tag, value in values.items() if len(value) == 8}
    first = len(header) + 2 + ifds.entry.size * len(values) + 4
    entries = (
        ifds.entry.pack(tag, SIGNED_RATIONAL, 1, first + 8 * number)
        for number, tag in enumerate(values)
    )
    bare = b"".join([APPLE_HEADER, len(values).to_bytes(2), *entries, bytes(4), *values.values()])
    return bare if values and len(bare) <= len(note) else b""
