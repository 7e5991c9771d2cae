"""Telling camera raw files, which only their maker's notes make readable."""

import re

from huetree.formats.metadata.ifd import SIGNATURES, Ifds

# Canon's CR2, CR3 and CRW, Olympus, Panasonic, Fujifilm, Minolta, Sigma and Phase One.
RAW_SIGNATURE = re.compile(
    rb"II\*\0....CR\x02|....ftypcrx |II....HEAPCCDR|IIR[OS]|MMOR|IIU\0|FUJIFILMCCD|\0MRM|FOVb"
    rb"|II\*\0....IIII",
    re.DOTALL,
)
# Raw formats that are TIFF files by their signature.
RAW_SUFFIXES = {"3fr", "arw", "cr2", "dcr", "dng", "erf", "fff", "iiq", "k25", "kdc", "mef", "mos"}
RAW_SUFFIXES |= {"nef", "nrw", "pef", "rwl", "sr2", "srf", "srw"}
# The size and pattern of the colour filter array, and DNG's version.
RAW_TAGS = (33421, 33422, 50706)
# Sony's, Samsung's, Nikon's, Kodak's and Pentax's compressions; a filter array and linear raw.
RAW_VALUES = {259: {32767, 32769, 32770, 32772, 34713, 65000, 65535}, 262: {32803, 34892}}


def has_raw_signature(start: bytes) -> bool:
    """Whether a file's first bytes alone show it to be camera raw."""
    return RAW_SIGNATURE.match(start) is not None


def is_raw(data: bytes, name: str) -> bool:
    """Whether a file is camera raw, as far as `data`, its start or all of it, shows."""
    if not data.startswith(SIGNATURES) or has_raw_signature(data):
        return has_raw_signature(data)
    if name.lower().rpartition(".")[2] in RAW_SUFFIXES:
        return True
    try:
        ifds = Ifds(data)
    except ValueError:
        return False
    return any(
        field.tag in RAW_TAGS
        or (field.tag in RAW_VALUES and RAW_VALUES[field.tag].intersection(ifds.numbers(field)))
        for directory in ifds.directories()
        for field in directory.fields
    )
