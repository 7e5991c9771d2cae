"""Stripping XMP. Properties are cut out of the text, so that all others keep their bytes."""

import base64
import re

from huetree.formats.metadata.privacy import OTHER, Stripper, private_kind

# The start of an element, with its qualified and its local name, or a whole attribute.
PROPERTY = re.compile(
    rb"<(?P<tag>(?:[\w.-]+:)?(?P<element>[\w.-]+))"
    rb"""|\s(?!xmlns:)[\w.-]+:(?P<attribute>[\w.-]+)\s*=\s*(?:"[^"<]*"|'[^'<]*')"""
)
REST_OF_TAG = re.compile(rb"""(?:[^>"']|"[^"]*"|'[^']*')*+>""")
# Phones keep the unblurred original of a portrait, or a panorama's other eye, as a JPEG in base64.
BASE64_JPEG = re.compile(rb"""(?<=["'>])/9j/(?:[A-Za-z0-9+/=\s]++|&#x?\w+;)++""")
LINE_BREAK = re.compile(rb"\s|&#x?\w+;")
ORIENTATION = re.compile(rb"""tiff:Orientation(?:=["']|>)([2-8])""")
ORIENTATION_ONLY = (
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description '
    b'xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="%b"/></rdf:RDF>'
)


def strip_xmp(packet: bytes, stripper: Stripper) -> bytes:
    if b"\0" in packet.rstrip(b"\0")[:4] and not stripper.everything:
        raise ValueError("XMP that is not in UTF-8")
    public = _without_private_properties(packet, stripper)
    if not stripper.everything:
        return BASE64_JPEG.sub(lambda found: _strip_base64(found[0], stripper), public)
    # Some programs follow this orientation where EXIF has none.
    found = ORIENTATION.search(packet)
    bare = ORIENTATION_ONLY % found[1] if found else b""
    if bare == packet.rstrip() or len(bare) > len(public):
        return public
    stripper.drop(OTHER)
    return bare


def _without_private_properties(packet: bytes, stripper: Stripper) -> bytes:
    parts, start = [], 0
    for found in PROPERTY.finditer(packet):
        if found.start() >= start and (
            kind := private_kind(found["element"] or found["attribute"])
        ):
            stripper.drop(kind)
            parts.append(packet[start : found.start()])
            start = _end_of_element(packet, found) if found["tag"] else found.end()
    return b"".join([*parts, packet[start:]])


def _end_of_element(packet: bytes, start: re.Match[bytes]) -> int:
    depth = 0
    for tag in re.compile(rb"<(/?)%b(?=[\s/>])" % re.escape(start["tag"])).finditer(
        packet, start.start()
    ):
        rest = REST_OF_TAG.match(packet, tag.end())
        if rest is None:
            break
        depth += -1 if tag[1] else not rest[0].endswith(b"/>")
        if depth == 0:
            return rest.end()
    raise ValueError("an XMP element has no end")


def _strip_base64(text: bytes, stripper: Stripper) -> bytes:
    digits = LINE_BREAK.sub(b"", text).rstrip(b"=")
    image = base64.b64decode(digits + b"==")
    public = stripper.edit("attached", image)
    return text if public == image else base64.b64encode(public)[: len(text)]
