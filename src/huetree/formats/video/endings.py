"""Whether a video's last bytes are missing. FFmpeg takes a cut for the end."""

import struct
from collections.abc import Callable

from huetree.core.file_bytes import FileBytes

TS_SYNC, TS_PACKET_BYTES = b"\x47", 188
# Blu-ray puts a time code before each packet, and broadcasts put parity after it.
TS_TIME_CODE_BYTES, TS_PARITY_BYTES = 4, 16
# An Ogg page's header ends with the number of its segments, whose lengths follow.
OGG_MARK, OGG_HEADER_BYTES, OGG_LONGEST_PAGE = b"OggS\0", 27, 65307
OGG_IS_LAST = 4


def is_cut_short(data: FileBytes, demuxer: str) -> bool:
    """Whether the container shows a cut. These are the ones that need state no length."""
    return demuxer in CHECKS and CHECKS[demuxer](data)


def _ends_within_a_packet(data: FileBytes) -> bool:
    if not data.startswith(TS_SYNC):
        return len(data) % (TS_TIME_CODE_BYTES + TS_PACKET_BYTES) > 0
    return all(len(data) % (TS_PACKET_BYTES + extra) for extra in (0, TS_PARITY_BYTES))


def _lacks_a_last_page(data: FileBytes) -> bool:
    tail = data[-OGG_LONGEST_PAGE:]
    page = tail[max(tail.rfind(OGG_MARK), 0) :]
    if len(page) < OGG_HEADER_BYTES:
        return True
    body = OGG_HEADER_BYTES + page[OGG_HEADER_BYTES - 1]
    return not page[len(OGG_MARK)] & OGG_IS_LAST or len(page) < body + sum(
        page[OGG_HEADER_BYTES:body]
    )


def _ends_within_a_fragment(data: FileBytes) -> bool:
    at = 0
    while at + 8 <= len(data):
        length, name, long_length = struct.unpack(">I4sQ", data.read(at, 16).ljust(16, b"\0"))
        # A length of 0 reaches to the end.
        if (length := long_length if length == 1 else length) < 8:
            return False
        if (at := at + length) > len(data):
            return name in (b"moof", b"mdat")
    return False


CHECKS: dict[str, Callable[[FileBytes], bool]] = {
    "mpegts": _ends_within_a_packet,
    "ogg": _lacks_a_last_page,
    "mov": _ends_within_a_fragment,
}
