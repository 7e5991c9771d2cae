"""Stripping ISO base media files: AVIF, HEIC and a motion photo's video. No byte moves."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from struct import unpack_from
from typing import TypeAlias

from huetree.formats.codecs.heif_boxes import boxes_in
from huetree.formats.metadata.privacy import CAMERA, LOCATION, Stripper, private_kind

# The start and end of the content of each box in another, by name.
Places: TypeAlias = dict[bytes, tuple[int, int]]

CONTAINERS = (b"moov", b"trak", b"udta", b"meta", b"ilst")
PRIVATE_BOXES = dict.fromkeys([b"\xa9xyz", b"@xyz", b"loci"], LOCATION)
# Makers have their own names for the make, the model and the serial numbers.
PRIVATE_BOXES |= dict.fromkeys(
    b"\xa9mak @mak manu \xa9mod \xa9mdl @mod modl cmnm CNMN smta SNum slno cmid CAME LENS".split(),
    CAMERA,
)
XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
C2PA_UUID = bytes.fromhex("d8fec3d61b0e483c92975828877ec481")
BOX_NAME = re.compile(rb"[\w ]{4}")
# What stands in for a block of which nothing is left. In EXIF, that is a directory without entries.
EMPTY_EXIF, EMPTY_XMP = b"MM\0*\0\0\0\x08", b'<x:xmpmeta xmlns:x="adobe:ns:meta/"/>'


def strip_isobmff(data: bytes, stripper: Stripper) -> bytes:
    out, end = bytearray(data), end_of_boxes(data, 0)
    _strip_boxes(data, out, 0, end, stripper)
    # Phones attach their video in a box of their own, or after the last.
    attached = [(a, b) for name, a, b in boxes_in(data, 0, end) if name in (b"mpvd", b"sefd")]
    for first, last in [*attached, (end, len(data))] if end else []:
        out[first:last] = stripper.edit("attached", bytes(out[first:last]))
    return bytes(out)


def end_of_boxes(data: bytes, start: int) -> int:
    """Where the run of boxes that begins at `start` gives way to something else."""
    end = start
    for name, _, last in boxes_in(data, start, len(data)):
        if not BOX_NAME.fullmatch(name) or last > len(data) or (name == b"ftyp" and end > start):
            break
        end = last
    return end


def _strip_boxes(data: bytes, out: bytearray, start: int, end: int, stripper: Stripper) -> None:
    boxes = [(name, first, min(last, end)) for name, first, last in boxes_in(data, start, end)]
    places = {name: (first, last) for name, first, last in boxes}
    if b"iinf" in places and b"iloc" in places:
        _strip_items(data, out, places, stripper)
    if b"keys" in places and b"ilst" in places:
        _strip_keyed_values(data, out, places, stripper)
    for name, first, last in boxes:
        if name in CONTAINERS:
            # QuickTime's `meta` box lacks the version that ISO's starts with.
            versioned = name == b"meta" and not any(out[first : first + 4])
            _strip_boxes(data, out, first + 4 * versioned, last, stripper)
        elif name in PRIVATE_BOXES:
            _free(out, first, last)
            stripper.drop(PRIVATE_BOXES[name])
        elif name == b"uuid" and out.startswith(C2PA_UUID, first):
            if not stripper.edit("c2pa", data[first:last]):
                _free(out, first, last)
        elif name == b"XMP_":
            _strip_block(out, [slice(first, last)], "xmp", stripper)
        elif name == b"uuid" and out.startswith(XMP_UUID, first):
            _strip_block(out, [slice(first + len(XMP_UUID), last)], "xmp", stripper)


def _strip_keyed_values(data: bytes, out: bytearray, places: Places, stripper: Stripper) -> None:
    """A video's values are named by their place in a list of keys, such as com.android.model."""
    start, end = places[b"keys"]
    keys = [data[first:last] for _, first, last in boxes_in(data, start + 8, end)]
    kinds = {
        number: LOCATION if b".location" in key else private_kind(key.rpartition(b".")[2])
        for number, key in enumerate(keys, 1)
    }
    for name, first, last in boxes_in(data, *places[b"ilst"]):
        if kind := kinds.get(int.from_bytes(name)):
            _free(out, first, min(last, places[b"ilst"][1]))
            stripper.drop(kind)


def _free(out: bytearray, start: int, end: int) -> None:
    """Turn the box with this content into one that readers skip."""
    out[start - 4 : max(start, end)] = b"free".ljust(end - start + 4, b"\0")


def _strip_items(data: bytes, out: bytearray, places: Places, stripper: Stripper) -> None:
    kinds, spans = dict(_metadata_items(data, *places[b"iinf"])), defaultdict(list)
    for item, in_data_box, start, length in _extents(data[slice(*places[b"iloc"])]):
        start += places[b"idat"][0] if in_data_box else 0
        spans[item].append(slice(start, start + length if length else len(out)))
    for item, kind in kinds.items():
        _strip_block(out, spans[item], kind, stripper)


def _strip_block(out: bytearray, spans: list[slice], kind: str, stripper: Stripper) -> None:
    whole = b"".join(out[span] for span in spans)
    # EXIF data starts with the offset of its TIFF header.
    skipped = 4 + int.from_bytes(whole[:4]) if kind == "exif" else 0
    old = whole[skipped:]
    empty, filler = (EMPTY_EXIF, b"\0") if kind == "exif" else (EMPTY_XMP, b" ")
    if old.rstrip() == EMPTY_XMP or (new := stripper.edit(kind, old)) == old:
        return
    rest = io.BytesIO((whole[:skipped] + (new or empty)).ljust(len(whole), filler))
    for span in spans:
        out[span] = rest.read(len(out[span]))


def _metadata_items(data: bytes, start: int, end: int) -> Iterator[tuple[int, str]]:
    """From an `iinf` box: the EXIF and XMP items, each with its kind."""
    for _, first, last in boxes_in(data, start + (8 if data[start] else 6), end):
        kind = first + (10 if data[first] == 3 else 8)
        item = int.from_bytes(data[first + 4 : kind - 2])
        _, is_xmp, encoding = data[kind:last].partition(b"application/rdf+xml")
        if encoding.strip(b"\0"):
            raise ValueError("compressed XMP")
        if is_xmp or data.startswith(b"Exif", kind):
            yield item, "xmp" if is_xmp else "exif"


def _extents(box: bytes) -> Iterator[tuple[int, bool, int, int]]:
    """From an `iloc` box: each item, whether it lies in the `idat` box, its start and length."""
    version, _, _, _, sizes, more_sizes = box[:6]
    file = io.BytesIO(box[6:])

    def number(size: int) -> int:
        return int.from_bytes(unpack_from(f"{size}s", file.read(size))[0])

    for _ in range(number(4 if version == 2 else 2)):
        item = number(4 if version == 2 else 2)
        in_data_box = version > 0 and number(2) & 15 == 1
        _, base = number(2), number(more_sizes >> 4)
        for _ in range(number(2)):
            number(more_sizes & 15 if version else 0)
            yield item, in_data_box, base + number(sizes >> 4), number(sizes & 15)
