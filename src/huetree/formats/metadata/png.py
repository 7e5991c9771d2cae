"""Stripping a PNG's chunks."""

import io
import zlib

from huetree.formats.metadata.jpeg import XMP
from huetree.formats.metadata.privacy import ATTACHED, DAMAGED, OTHER, Stripper, private_kind
from huetree.formats.png.chunks import (
    COLOR_CHUNKS,
    MAX_INFLATED_BYTES,
    SIGNATURE,
    TEXT_CHUNKS,
    Chunk,
    join_chunks,
    read_chunks,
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


def split_png(data: bytes) -> tuple[list[Chunk], bytes | None]:
    """A file's sound chunks, and what follows its end. That is None if a chunk was damaged."""
    chunks = list(read_chunks(io.BytesIO(data)))
    whole = join_chunks(chunks)
    return chunks, data[len(whole) :] if data.startswith(whole[:-FRAMING_BYTES]) else None


def strip_png(data: bytes, stripper: Stripper) -> bytes:
    try:
        chunks, attached = split_png(data)
    except ValueError:
        return _strip_damaged(data, stripper)
    kept = _strip_chunks(chunks, stripper)
    if attached is None:
        attached = stripper.drop(DAMAGED)
    elif attached and stripper.everything:
        attached = stripper.drop(ATTACHED)
    attached = stripper.edit("attached", attached)
    return join_chunks(kept) + attached if stripper.removed else data


def _strip_damaged(data: bytes, stripper: Stripper) -> bytes:
    """Of a file with damaged pixels, strip each chunk that is whole, and keep all other bytes."""
    parts, at = [SIGNATURE], len(SIGNATURE)
    while (end := at + FRAMING_BYTES + int.from_bytes(data[at : at + 4])) <= len(data):
        old = [(data[at + 4 : at + 8], data[at + 8 : end - 4])]
        new = _strip_chunks(old, stripper)
        parts.append(
            data[at:end] if new == old else join_chunks(new)[len(SIGNATURE) : -FRAMING_BYTES]
        )
        at = end
    return b"".join([*parts, data[at:]])


def _strip_chunks(chunks: list[Chunk], stripper: Stripper) -> list[Chunk]:
    kept = []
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
            kept.append((name, new))
    return kept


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
