"""Removing location, camera data and comments from a file, without touching its pixels."""

import io
import re
import struct
from numbers import Real

from huetree.formats.metadata.overwriting import blank_heif, blank_tiff
from huetree.formats.png.chunks import COLOR_CHUNKS, join_chunks, read_chunks

# What shapes the look of a PNG.
PNG_CHUNKS_KEPT = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"acTL", b"fcTL", b"fdAT", *COLOR_CHUNKS}
PNG_CHUNKS_KEPT |= {b"iCCP", b"pHYs"}
# The application segments that shape the look of a JPEG.
JPEG_SEGMENTS_KEPT = (b"JFIF\0", b"ICC_PROFILE\0", b"Adobe")
JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
JPEG_END, JPEG_EXIF, JPEG_COMMENT, JPEG_APPLICATIONS = 0xD9, 0xE1, 0xFE, range(0xE0, 0xF0)
EXIF_PREFIX, XMP_PREFIX = b"Exif\0\0", b"http://ns.adobe.com/xap/1.0/\0"
XMP_ORIENTATION = re.compile(rb'tiff:Orientation(?:="|>)([2-8])')
BARE_XMP = (
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description '
    b'xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="%b"/></rdf:RDF>'
)
# Orientation and resolution.
EXIF_FIELDS_KEPT = (0x0112, 0x011A, 0x011B, 0x0128)
WEBP_HAS_XMP, WEBP_HAS_EXIF = 0x04, 0x08


def stripped(data: bytes, format: str) -> bytes:
    """A file without its metadata. Formats that have no place for any come back as they are."""
    strippers = {"png": _strip_png, "jpeg": _strip_jpeg, "webp": _strip_webp}
    strippers |= {"tiff": blank_tiff, "avif": blank_heif, "heic": blank_heif}
    return strippers[format](data) if format in strippers else data


def _strip_png(data: bytes) -> bytes:
    kept = []
    for name, body in read_chunks(io.BytesIO(data)):
        if name in PNG_CHUNKS_KEPT:
            kept.append((name, body))
        elif name == b"eXIf" and (exif := _bare_exif(body)):
            kept.append((name, exif))
    return join_chunks(kept)


def _strip_jpeg(data: bytes) -> bytes:
    parts, start = [], 0
    while found := JPEG_MARKER.search(data, start):
        marker, at = found[0][1], found.start()
        parts.append(data[start:at])
        if marker == JPEG_END:
            # What follows are previews, gain maps and video, with metadata of their own.
            return b"".join([*parts, found[0]])
        start = at + 2 + max(int.from_bytes(data[at + 2 : at + 4]), 2)
        body = data[at + 4 : start]
        if marker == JPEG_EXIF and body.startswith(EXIF_PREFIX):
            if exif := _bare_exif(body):
                body = EXIF_PREFIX + exif
                parts.append(found[0] + (len(body) + 2).to_bytes(2) + body)
        elif marker == JPEG_EXIF and body.startswith(XMP_PREFIX):
            if xmp := _bare_xmp(body):
                parts.append(found[0] + (len(XMP_PREFIX + xmp) + 2).to_bytes(2) + XMP_PREFIX + xmp)
        elif marker not in (*JPEG_APPLICATIONS, JPEG_COMMENT) or body.startswith(
            JPEG_SEGMENTS_KEPT
        ):
            parts.append(data[at:start])
    return b"".join([*parts, data[start:]])


def _strip_webp(data: bytes) -> bytes:
    parts, start, dropped = [], 12, WEBP_HAS_XMP | WEBP_HAS_EXIF
    end = min(len(data), 8 + int.from_bytes(data[4:8], "little"))
    while start + 8 <= end:
        name, length = struct.unpack_from("<4sI", data, start)
        body = data[start + 8 : start + 8 + length]
        start += 8 + length + length % 2
        if name == b"EXIF" and (body := _bare_exif(body)):
            dropped &= ~WEBP_HAS_EXIF
        if name == b"XMP " and (body := _bare_xmp(body)):
            dropped &= ~WEBP_HAS_XMP
        if body:
            parts.append(struct.pack("<4sI", name, len(body)) + body + bytes(len(body) % 2))
    content = bytearray(b"".join([b"WEBP", *parts]))
    if content[4:8] == b"VP8X":
        content[12] &= ~dropped
    return b"RIFF" + len(content).to_bytes(4, "little") + content


def _bare_exif(exif: bytes) -> bytes:
    """EXIF data with only the orientation and resolution, or nothing if it has neither."""
    from PIL import Image

    from huetree.formats.codecs.exif import read_exif

    bare = Image.Exif()
    for field in EXIF_FIELDS_KEPT:
        value = read_exif(exif).get(field)
        if isinstance(value, Real) and 1 <= float(value) < 65535:
            bare[field] = round(float(value))
    return bare.tobytes().removeprefix(EXIF_PREFIX) if bare else b""


def _bare_xmp(xmp: bytes) -> bytes:
    """XMP data with only the orientation, which some programs follow, or nothing."""
    found = XMP_ORIENTATION.search(xmp)
    return BARE_XMP % found[1] if found else b""
