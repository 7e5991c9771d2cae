"""Stripping IPTC-IIM records, and the Photoshop image resources that usually hold them."""

import re

from huetree.formats.metadata.privacy import LOCATION, OTHER, Stripper

DATASET_MARK, APPLICATION_RECORD, LONG_LENGTH = b"\x1c", 2, 0x8000
# Content location code and name, city, sublocation, province, and country code and name.
LOCATION_DATASETS = (26, 27, 90, 92, 95, 100, 101)
# A signature, an ID, and the length of the name that follows.
RESOURCE = re.compile(rb"(?:8BIM|PHUT|AgHg|DCSR|MeSa)(..)(.)", re.DOTALL)
IPTC_RESOURCE = 0x0404
NESTED_BLOCKS = {IPTC_RESOURCE: "iptc", 0x0422: "exif", 0x0423: "exif", 0x0424: "xmp"}


def strip_iptc(block: bytes, stripper: Stripper) -> bytes:
    # Some programs file Photoshop's resources under this name.
    if RESOURCE.match(block):
        return strip_photoshop(block, stripper)
    parts, start = [], 0
    while block.startswith(DATASET_MARK, start) and start + 5 <= len(block):
        record, dataset = block[start + 1 : start + 3]
        first, length = start + 5, int.from_bytes(block[start + 3 : start + 5])
        if length & LONG_LENGTH:
            digits = length - LONG_LENGTH
            first, length = first + digits, int.from_bytes(block[first : first + digits])
        private = record == APPLICATION_RECORD and dataset in LOCATION_DATASETS
        parts.append(stripper.drop(LOCATION) if private else block[start : first + length])
        start = first + length
    if stripper.everything:
        return stripper.drop(OTHER)
    if DATASET_MARK in block[start:]:
        raise ValueError("IPTC data out of step")
    return b"".join([*parts, block[start:]])


def strip_photoshop(block: bytes, stripper: Stripper) -> bytes:
    from hashlib import md5

    parts, start, digests = [], 0, {}
    while found := RESOURCE.match(block, start):
        # The name with its length, and the data, are each padded to an even length.
        first = found.end() + (found[2][0] | 1) + 4
        length, number = int.from_bytes(block[first - 4 : first]), int.from_bytes(found[1])
        end, old = first + length + length % 2, block[first : first + length]
        new = stripper.edit(NESTED_BLOCKS[number], old) if number in NESTED_BLOCKS else old
        if new == old:
            parts.append(block[start:end])
        elif new:
            parts += [block[start : first - 4], len(new).to_bytes(4), new, bytes(len(new) % 2)]
            if number == IPTC_RESOURCE:
                before, after = (md5(each, usedforsecurity=False).digest() for each in (old, new))
                digests[before] = after
        start = end
    if stripper.everything:
        return stripper.drop(OTHER)
    if RESOURCE.search(block, start):
        raise ValueError("Photoshop resources out of step")
    public = b"".join([*parts, block[start:]])
    # By this digest, programs tell whether the IPTC data still agrees with the XMP.
    for before, after in digests.items():
        public = public.replace(before, after)
    return public
