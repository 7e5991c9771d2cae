"""Stripping a JPEG, and the gain maps, previews and video that are attached to it."""

import re
import struct
from collections.abc import Callable
from typing import NamedTuple

from huetree.formats.metadata.exif import EXIF_PREFIX
from huetree.formats.metadata.ifd import SIGNATURES, Ifds
from huetree.formats.metadata.isobmff import end_of_boxes
from huetree.formats.metadata.privacy import ATTACHED, CAMERA, LOCATION, OTHER, Stripper

MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
START_OF_IMAGE, END_OF_IMAGE, COMMENT = b"\xff\xd8", 0xD9, 0xFE
APP1, APP2, APP11, APP13, APPLICATIONS = 0xE1, 0xE2, 0xEB, 0xED, range(0xE0, 0xF0)
MAX_BODY_BYTES = 65533
XMP, EXTENDED_XMP = b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0"
PHOTOSHOP, MULTI_PICTURE, JUMBF = b"Photoshop 3.0\0", b"MPF\0", b"JP"
GUID_BYTES, MP_ENTRIES, MP_ENTRY_BYTES = 32, 0xB002, 16
# The application segments that shape the picture, and those that are maker notes by another name.
DISPLAY_SEGMENTS = (b"JFIF\0", b"ICC_PROFILE\0", b"Adobe")
MAKER_SEGMENTS = (b"GoPro\0", b"Meta\0\0", b"META\0\0", b"RMETA\0", b"DJI-DBG\0", b"NIKON_APP")
# The start of a JPEG, or of an MP4 or HEIF file, or Samsung's note of the network's country.
ATTACHMENT = re.compile(rb"\xff\xd8\xff[\xc0-\xc4\xdb-\xfe]|\0\0\0.ftyp|MCC_Data\d{3}", re.DOTALL)


class Segment(NamedTuple):
    marker: int
    body: bytes
    # What follows before the next marker: the coded pixels of a scan, or fill bytes.
    tail: bytes = b""

    def encode(self) -> bytes:
        return struct.pack(">BBH", 0xFF, self.marker, len(self.body) + 2) + self.body + self.tail

    def is_a(self, marker: int, prefix: bytes) -> bool:
        return self.marker == marker and self.body.startswith(prefix)


def strip_jpeg(data: bytes, stripper: Stripper) -> bytes:
    image, end = _strip_image(data, 0, stripper, same_length=False)
    if stripper.everything and end < len(data):
        return image + stripper.drop(ATTACHED)
    return image + strip_attached(data[end:], stripper)


def strip_attached(data: bytes, stripper: Stripper) -> bytes:
    """Strip the files found in `data`. They keep their lengths, since offsets lead to them."""
    parts, start = [], 0
    while found := ATTACHMENT.search(data, start):
        at = found.start()
        parts.append(data[start:at])
        if found[0].endswith(b"ftyp"):
            start = max(end_of_boxes(data, at), found.end())
            parts.append(stripper.edit("isobmff", data[at:start]))
        elif found[0].startswith(b"MCC"):
            start = found.end()
            parts.append(found[0][:-3] + bytes(3) + stripper.drop(LOCATION))
        elif data.startswith(b"\xff", at + 4 + int.from_bytes(data[at + 4 : at + 6])):
            image, start = _strip_image(data, at, stripper, same_length=True)
            parts.append(image)
        else:
            start = found.end()
            parts.append(found[0])
    return b"".join([*parts, data[start:]])


def _strip_image(
    data: bytes, start: int, stripper: Stripper, same_length: bool
) -> tuple[bytes, int]:
    """The image that begins at `start`, stripped, and where it ended."""
    old, stop = _read_segments(data, start)
    end = stop + 2 if data.startswith(b"\xff\xd9", stop) else stop
    new = _strip_segments(old, stripper)
    if new == old:
        return data[start:end], end
    image = b"".join([START_OF_IMAGE, *map(Segment.encode, new)])
    # Any marker may have fill bytes before it.
    fill = b"\xff" * (stop - start - len(image)) if same_length else b""
    image = _with_moved_pictures(image + fill, old, new, len(image + fill) - (stop - start))
    return image + data[stop:end], end


def _read_segments(data: bytes, start: int) -> tuple[list[Segment], int]:
    """The segments of an image, and where its closing marker is."""
    segments = []
    found = MARKER.search(data, start)
    while found and found[0][1] != END_OF_IMAGE:
        marker, first = found[0][1], found.end() + 2
        last = first + max(int.from_bytes(data[first - 2 : first]) - 2, 0)
        found = MARKER.search(data, last)
        tail = data[last : found.start() if found else None]
        segments.append(Segment(marker, data[first:last], tail))
    return segments, found.start() if found else len(data)


def _strip_segments(segments: list[Segment], stripper: Stripper) -> list[Segment]:
    segments = _strip_extended_xmp(segments, stripper)
    segments = _edit_block(segments, APP13, PHOTOSHOP, lambda b: stripper.edit("photoshop", b))
    segments = _edit_block(segments, APP11, JUMBF, lambda b: stripper.edit("c2pa", b))
    # Some cameras let EXIF run on into segments that have no TIFF header.
    starts = [
        each.body[len(EXIF_PREFIX) :][:4] for each in segments if each.is_a(APP1, EXIF_PREFIX)
    ]
    runs_on = any(start not in SIGNATURES for start in starts[1:])
    if runs_on:
        segments = _edit_block(segments, APP1, EXIF_PREFIX, lambda b: stripper.edit("exif", b))
    kept = []
    for segment in segments:
        body = segment.body
        if segment.is_a(APP1, EXIF_PREFIX[:-1]):
            if not runs_on:
                block = stripper.edit("exif", body[len(EXIF_PREFIX) :])
                body = block and body[: len(EXIF_PREFIX)] + block
        elif segment.is_a(APP1, XMP):
            packet = stripper.edit("xmp", body[len(XMP) :])
            body = packet and XMP + packet
        elif segment.marker in APPLICATIONS and body.startswith(MAKER_SEGMENTS):
            body = stripper.drop(CAMERA)
        elif segment.marker in (*APPLICATIONS, COMMENT) and stripper.everything:
            body = body if body.startswith(DISPLAY_SEGMENTS) else stripper.drop(OTHER)
        if body or not segment.body:
            kept.append(segment._replace(body=body))
    return kept


def _edit_block(
    segments: list[Segment], marker: int, prefix: bytes, edit: Callable[[bytes], bytes]
) -> list[Segment]:
    """Edit a block that is spread over the segments with this prefix."""
    old = b"".join(each.body[len(prefix) :] for each in segments if each.is_a(marker, prefix))
    if not old or (new := edit(old)) == old:
        return segments
    step = MAX_BODY_BYTES - len(prefix)
    bodies = [prefix + new[at : at + step] for at in range(0, len(new), step)]
    return _replaced(segments, marker, prefix, bodies)


def _replaced(
    segments: list[Segment], marker: int, prefix: bytes, bodies: list[bytes]
) -> list[Segment]:
    first = next(number for number, each in enumerate(segments) if each.is_a(marker, prefix))
    rest = [each for each in segments[first:] if not each.is_a(marker, prefix)]
    return [*segments[:first], *(Segment(marker, body) for body in bodies), *rest]


def _strip_extended_xmp(segments: list[Segment], stripper: Stripper) -> list[Segment]:
    """Each part has the whole's MD5 digest, by which the main packet names it, and two numbers."""
    from hashlib import md5

    named = len(EXTENDED_XMP) + GUID_BYTES
    step = MAX_BODY_BYTES - named - 8
    prefixes = [each.body[:named] for each in segments if each.is_a(APP1, EXTENDED_XMP)]
    for prefix in dict.fromkeys(prefixes):
        # Length and offset lead each part, high bytes first, so sorting puts the parts in order.
        parts = sorted(each.body[named:] for each in segments if each.is_a(APP1, prefix))
        old = b"".join(part[8:] for part in parts)
        if (new := stripper.edit("xmp", old)) == old:
            continue
        guid = md5(new, usedforsecurity=False).hexdigest().upper().encode()
        bodies = [
            EXTENDED_XMP + guid + struct.pack(">II", len(new), at) + new[at : at + step]
            for at in range(0, len(new), step)
        ]
        segments = [
            each._replace(body=each.body.replace(prefix[-GUID_BYTES:], guid))
            if each.is_a(APP1, XMP)
            else each
            for each in _replaced(segments, APP1, prefix, bodies)
        ]
    return segments


def _with_moved_pictures(
    image: bytes, old: list[Segment], new: list[Segment], growth: int
) -> bytes:
    """Correct the multi-picture (MPF) index of an image that has grown by so many bytes."""
    before, after = _index_place(old), _index_place(new)
    if before is None or after is None:
        return image
    index = Ifds(image[after])
    for field in next(index.directories()).fields:
        if field.tag == MP_ENTRIES:
            for at in range(field.value.start, field.value.stop, MP_ENTRY_BYTES)[: len(index.data)]:
                size, offset = slice(at + 4, at + 8), slice(at + 8, at + 12)
                # Offsets count from the index. The image that holds it has an offset of 0.
                if index.number(offset):
                    shift = growth - (after.start - before.start)
                    index.set_number(offset, max(index.number(offset) + shift, 0))
                elif index.number(size):
                    index.set_number(size, max(index.number(size) + growth, 0))
    return image[: after.start] + index.data + image[after.stop :]


def _index_place(segments: list[Segment]) -> slice | None:
    at = len(START_OF_IMAGE)
    for segment in segments:
        at += 4 + len(segment.body)
        if segment.is_a(APP2, MULTI_PICTURE):
            return slice(at - len(segment.body) + len(MULTI_PICTURE), at)
        at += len(segment.tail)
    return None
