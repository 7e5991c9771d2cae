"""Stripping a PNG's chunks."""

import zlib
from collections.abc import Iterable, Iterator

from huetree.core.file_bytes import FileBytes
from huetree.formats.metadata.jpeg import XMP
from huetree.formats.metadata.privacy import ATTACHED, DAMAGED, OTHER, Stripper, private_kind
from huetree.formats.png.chunks import (
    COLOR_CHUNKS,
    MAX_INFLATED_BYTES,
    NO_END,
    SIGNATURE,
    TEXT_CHUNKS,
    Chunk,
    join_chunks,
    read_chunks,
    stream_chunks,
)

# What shapes the picture, its animation, its values or a nine-patch's stretching.
DISPLAY_CHUNKS = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"acTL", b"fcTL", b"fdAT", *COLOR_CHUNKS}
DISPLAY_CHUNKS |= {b"iCCP", b"pHYs", b"sBIT", b"pCAL", b"CgBI", b"npTc", b"npLb", b"npOl"}
BLOCK_CHUNKS = {b"eXIf": "exif", b"exIf": "exif", b"tXMP": "xmp", b"caBX": "c2pa"}
XMP_KEYWORD = b"XML:com.adobe.xmp"
# ImageMagick and Exiv2 store blocks of metadata in hexadecimal, under these keywords.
RAW_PROFILES = {
    b"raw profile type " + name: kind
    for name, kind in [
        *[(b"exif", "exif"), (b"app1", "exif"), (b"xmp", "xmp")],
        *[(b"iptc", "iptc"), (b"8bim", "photoshop")],
    ]
}
HEX_BYTES_PER_LINE = 36
# A chunk's length, name and checksum, which are all that the closing chunk has.
FRAMING_BYTES = 12


def outline_png(data: FileBytes) -> tuple[list[Chunk], bytes | None]:
    """A file's sound chunks with no image data in them, and what follows its end.

    That is None if a chunk was damaged.
    """
    chunks, flaws, end = [], set[str](), len(SIGNATURE) + FRAMING_BYTES
    for name, body in read_chunks(data.open(), note=flaws.add):
        chunks.append((name, b"" if name in (b"IDAT", b"fdAT") else body))
        end += FRAMING_BYTES + len(body)
    return chunks, None if flaws - {NO_END} else data[end:]


def strip_png(data: FileBytes, stripper: Stripper) -> Iterator[bytes]:
    try:
        attached = outline_png(data)[1]
    except ValueError:
        yield from _strip_damaged(data, stripper)
        return
    yield from stream_chunks(_strip_chunks(read_chunks(data.open()), stripper))
    if attached is None:
        attached = stripper.drop(DAMAGED)
    elif attached and stripper.everything:
        attached = stripper.drop(ATTACHED)
    yield stripper.edit("attached", attached)


def _strip_damaged(data: FileBytes, stripper: Stripper) -> Iterator[bytes]:
    """Of a file with damaged pixels, strip each chunk that is whole, and keep all other bytes."""
    yield SIGNATURE
    at = len(SIGNATURE)
    while (end := at + FRAMING_BYTES + int.from_bytes(data[at : at + 4])) <= len(data):
        old = [(data[at + 4 : at + 8], data[at + 8 : end - 4])]
        new = list(_strip_chunks(old, stripper))
        yield data[at:end] if new == old else join_chunks(new)[len(SIGNATURE) : -FRAMING_BYTES]
        at = end
    yield data[at:]


def _strip_chunks(chunks: Iterable[Chunk], stripper: Stripper) -> Iterator[Chunk]:
    for name, old in chunks:
        if name in BLOCK_CHUNKS:
            new = stripper.edit(BLOCK_CHUNKS[name], old)
        elif name in TEXT_CHUNKS:
            new = _strip_text(name, old, stripper)
        elif stripper.everything and name not in DISPLAY_CHUNKS:
            stripper.drop(OTHER)
            continue
        else:
            new = old
        if new or not old:
            yield name, new


def _strip_text(name: bytes, body: bytes, stripper: Stripper) -> bytes:
    keyword = body.partition(b"\0")[0]
    if keyword != XMP_KEYWORD and keyword.lower() not in RAW_PROFILES:
        # ImageMagick repeats each tag as text, as in "exif:GPSLatitude". Keywords without a
        # namespace are often a program's own, such as its "State" or the "model" that drew it.
        namespace, _, local = keyword.rpartition(b":")
        is_tag = namespace or (local[:1].isupper() and local != b"State")
        if is_tag and (kind := private_kind(local)):
            return stripper.drop(kind)
        return stripper.drop(OTHER) if stripper.everything else body
    header, is_deflated = _text_header(name, body, keyword)
    old = _inflated(body[len(header) :]) if is_deflated else body[len(header) :]
    if keyword == XMP_KEYWORD:
        new = stripper.edit("xmp", old)
    else:
        new = _strip_raw_profile(old, RAW_PROFILES[keyword.lower()], stripper)
    if new == old:
        return body
    return new and header + (zlib.compress(new, 9) if is_deflated else new)


def _text_header(name: bytes, body: bytes, keyword: bytes) -> tuple[bytes, bool]:
    """What stands before a chunk's text, and whether that text is compressed."""
    start = len(keyword) + 1
    if name != b"iTXt":
        return body[: start + (name == b"zTXt")], name == b"zTXt"
    _language, _translation, text = body[start + 2 :].split(b"\0", 2)
    return body[: len(body) - len(text)], bool(body[start])


def _inflated(stream: bytes) -> bytes:
    inflater = zlib.decompressobj()
    text = inflater.decompress(stream, MAX_INFLATED_BYTES)
    if inflater.unconsumed_tail:
        raise ValueError("an implausibly long text")
    return text


def _strip_raw_profile(text: bytes, kind: str, stripper: Stripper) -> bytes:
    """The text has a line with a name, a line with a length, and lines of hexadecimal."""
    _, name, _, digits = text.split(b"\n", 3)
    old = bytes.fromhex(b"".join(digits.rstrip(b"\0").split()).decode())
    if old.startswith(XMP):
        packet = stripper.edit("xmp", old.removeprefix(XMP))
        new = packet and XMP + packet
    else:
        new = stripper.edit(kind, old)
    if new == old:
        return text
    return new and b"\n%b\n%8d\n%b\n" % (
        name,
        len(new),
        new.hex("\n", -HEX_BYTES_PER_LINE).encode(),
    )
