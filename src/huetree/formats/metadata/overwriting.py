"""Overwriting location and camera data where it lies, in files whose offsets must not move."""

import io
import struct
from collections.abc import Iterator

from huetree.formats.codecs.heif_boxes import boxes_in

# Make, model, XMP, IPTC, Photoshop's resources, and DNG's model and serial number; then the
# pointers to the EXIF and GPS directories.
TIFF_TAGS, TIFF_DIRECTORIES = (271, 272, 700, 33723, 34377, 50708, 50735), (34665, 34853)
# An offset of 0, then a TIFF header and a directory without entries.
EMPTY_EXIF = b"\0\0\0\0MM\0*\0\0\0\x08"
EMPTY_XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"/>'


def blank_tiff(data: bytes) -> bytes:
    import tifffile

    from huetree.formats.tiff.pages import unlogged

    out = bytearray(data)
    with unlogged(), tifffile.TiffFile(io.BytesIO(data)) as file:
        form = file.tiff
        for tag in (tag for page in file.pages for tag in page.aspage().tags):
            if tag.code in TIFF_TAGS:
                _overwrite(out, tag.valueoffset, tag.valuebytecount)
            elif tag.code in TIFF_DIRECTORIES:
                (count,) = struct.unpack_from(form.tagnoformat, data, tag.valueoffset)
                size = form.tagnosize + count * form.tagsize
                for at in range(form.tagnosize, size, form.tagsize):
                    entry = tifffile.TiffTag.fromfile(file, offset=tag.valueoffset + at)
                    _overwrite(out, entry.valueoffset, entry.valuebytecount)
                _overwrite(out, tag.valueoffset, size)
    return bytes(out)


def blank_heif(data: bytes) -> bytes:
    """For AVIF and HEIC, whose orientation is no part of their EXIF data."""
    out = bytearray(data)
    for boxes in _metadata_boxes(data, 0, len(data)):
        blanks = dict(_private_items(data, *boxes[b"iinf"]))
        for item, in_data_box, start, length in _extents(data, boxes[b"iloc"][0]):
            if item in blanks:
                head, filler = blanks[item]
                start += boxes[b"idat"][0] if in_data_box else 0
                _overwrite(out, start, length, head, filler)
                blanks[item] = b"", filler
    return bytes(out)


def _overwrite(
    out: bytearray, start: int, length: int, head: bytes = b"", filler: bytes = b"\0"
) -> None:
    length = len(out[start : start + length])
    out[start : start + length] = head.ljust(length, filler)[:length]


def _metadata_boxes(data: bytes, start: int, end: int) -> Iterator[dict[bytes, tuple[int, int]]]:
    """The children of the file's `meta` box, and of those of an animation's tracks."""
    for name, first, last in boxes_in(data, start, end):
        if name in (b"moov", b"trak"):
            yield from _metadata_boxes(data, first, last)
        elif name == b"meta":
            children = {child: (a, b) for child, a, b in boxes_in(data, first + 4, last)}
            if b"iinf" in children and b"iloc" in children:
                yield children


def _private_items(data: bytes, start: int, end: int) -> Iterator[tuple[int, tuple[bytes, bytes]]]:
    """From an `iinf` box: the EXIF and XMP items, each with what to put in its place."""
    for _, first, last in boxes_in(data, start + (8 if data[start] else 6), end):
        kind = first + (10 if data[first] == 3 else 8)
        item = int.from_bytes(data[first + 4 : kind - 2])
        if data[kind : kind + 4] == b"Exif":
            yield item, (EMPTY_EXIF, b"\0")
        elif b"application/rdf+xml" in data[kind:last]:
            yield item, (EMPTY_XMP, b" ")


def _extents(data: bytes, start: int) -> Iterator[tuple[int, bool, int, int]]:
    """From an `iloc` box: each item, whether it lies in the `idat` box, its start and length."""
    version, _, _, _, sizes, more_sizes = data[start : start + 6]
    file = io.BytesIO(data)
    file.seek(start + 6)

    def number(size: int) -> int:
        return int.from_bytes(file.read(size))

    for _ in range(number(4 if version == 2 else 2)):
        item = number(4 if version == 2 else 2)
        in_data_box = version > 0 and number(2) & 15 == 1
        _, base = number(2), number(more_sizes >> 4)
        for _ in range(number(2)):
            number(more_sizes & 15 if version else 0)
            yield item, in_data_box, base + number(sizes >> 4), number(sizes & 15)
