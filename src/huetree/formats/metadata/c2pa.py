"""Content Credentials (C2PA): a signed manifest, which can only stay whole or go."""

import re

from huetree.core.file_bytes import FileBytes
from huetree.formats.metadata.privacy import CAMERA, LOCATION, OTHER, Stripper

# The UUID that starts a store of manifests, in any format.
STORE = bytes.fromhex("6332706100110010800000aa00389b71")
PRIVATE_ASSERTIONS = {LOCATION: re.compile(rb"exif:GPS"), CAMERA: re.compile(rb":\w*SerialNumber")}


def is_signed(data: FileBytes) -> bool:
    return STORE in data


def strip_c2pa(block: bytes, stripper: Stripper) -> bytes:
    kinds = [kind for kind, mark in PRIVATE_ASSERTIONS.items() if mark.search(block)]
    if not kinds and not stripper.everything:
        return block
    stripper.removed.update(kinds)
    return stripper.drop(OTHER)
