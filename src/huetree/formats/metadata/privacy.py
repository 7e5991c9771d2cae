"""What counts as private, and the state that the editors of one file share."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

LOCATION, CAMERA = "location", "camera data"
OTHER, ATTACHED, DAMAGED = "other metadata", "attached images or video", "damaged metadata"

# Properties go by their name alone, as each maker of drones and phones has its own namespace.
PRIVATE_NAMES = {
    LOCATION: re.compile(
        rb"GPS\w*|\w*(Latitude|Longt?itude|Altitude)\w*|LRFTarget\w+|EarthPose|City|(Province)?State"
        rb"|Country(Code|Name)?|WorldRegion|(Sub|dcterms)?Location(Created|Shown|Name)?|ISO6709",
        re.IGNORECASE,
    ),
    CAMERA: re.compile(
        rb"(Lens|(Unique)?Camera)?_?(Make|Manufacturer|Model(ID)?)|Lens(ID)?|\w*Serial(Number|No)"
        rb"|(Camera)?OwnerName|ImageUniqueID|\w*MakerNote|HostComputer",
        re.IGNORECASE,
    ),
}


class UnsafeEditError(Exception):
    """The file cannot be changed without risk. The message says why."""


def private_kind(name: bytes) -> str | None:
    """Whether a property of this name, less its namespace, holds location or camera data."""
    return next((kind for kind, names in PRIVATE_NAMES.items() if names.fullmatch(name)), None)


@dataclass
class Stripper:
    """Edits one file. Blocks of metadata nest in each other, so editors call back through this.

    An editor returns its input if there is nothing to remove. Those of blocks that can lie inside
    another never return more bytes than they got, so that offsets around them can stay.
    """

    editors: Mapping[str, Callable[[bytes, "Stripper"], bytes]]
    # Whether all goes that does not shape the picture, or only location and camera data.
    everything: bool
    removed: set[str] = field(default_factory=set)

    def edit(self, kind: str, block: bytes) -> bytes:
        return self.editors[kind](block, self)

    def drop(self, kind: str) -> bytes:
        """Note that something of this kind goes, and return what is left of it."""
        self.removed.add(kind)
        return b""
