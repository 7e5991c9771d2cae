"""The image file directories (IFDs) of TIFF, BigTIFF and EXIF, edited where they lie."""

import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

SUB_IFDS, EXIF_IFD, GPS_IFD, INTEROPERABILITY_IFD = 330, 34665, 34853, 40965
POINTERS = (SUB_IFDS, EXIF_IFD, GPS_IFD, INTEROPERABILITY_IFD)
THUMBNAIL = 513
# The tags that hold offsets of strips, tiles and a thumbnail, and those that hold their lengths.
LENGTHS_OF = {273: 279, 324: 325, THUMBNAIL: 514}
# The bytes in one value of each field type. 129 is the UTF-8 of EXIF 3.
TYPE_BYTES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4}
TYPE_BYTES |= {16: 8, 17: 8, 18: 8, 129: 1}
SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


class Field(NamedTuple):
    tag: int
    # The bytes in one value, or 0 for an unknown type.
    unit: int
    entry: slice
    value: slice


@dataclass(frozen=True)
class Directory:
    # The tag that points to it, or 0 in the main chain.
    parent: int
    start: int
    fields: list[Field]
    # Where the offset of the next directory is.
    link: slice


class Ifds:
    """A TIFF structure. Like other readers, it passes over offsets that lead outside it."""

    def __init__(self, data: bytes) -> None:
        if not data.startswith(SIGNATURES):
            raise ValueError("no TIFF header")
        self.data = bytearray(data)
        self.order: Literal["little", "big"] = "little" if data[:2] == b"II" else "big"
        big = b"+" in data[2:4]
        self.offset_bytes, self.count_bytes = (8, 8) if big else (4, 2)
        self.entry = struct.Struct("<>"[self.order == "big"] + ("HHQQ" if big else "HHII"))
        self.root = slice(self.offset_bytes, 2 * self.offset_bytes)
        if not self.root.stop <= self.number(self.root) < len(data):
            raise ValueError("the first directory is missing")

    def number(self, place: slice) -> int:
        return int.from_bytes(self.data[place], self.order)

    def numbers(self, field: Field) -> list[int]:
        return [self.number(place) for place in self._places(field)]

    def set_number(self, place: slice, number: int) -> None:
        self.data[place] = number.to_bytes(len(self.data[place]), self.order)

    def directories(self) -> Iterator[Directory]:
        """Every directory that can be reached, once."""
        waiting, seen = [(0, self.number(self.root))], set()
        while waiting:
            parent, start = waiting.pop()
            if start in seen or not self.root.stop <= start < len(self.data):
                continue
            seen.add(start)
            directory = self.directory(start, parent)
            if parent in (0, SUB_IFDS):
                waiting.append((parent, self.number(directory.link)))
            for field in directory.fields:
                if field.tag in POINTERS:
                    waiting += [(field.tag, child) for child in self.numbers(field)]
            yield directory

    def directory(self, start: int, parent: int = 0) -> Directory:
        first, size, fields = start + self.count_bytes, self.entry.size, []
        count = min(self.number(slice(start, first)), (len(self.data) - first) // size)
        end = first + max(count, 0) * size
        for at in range(first, end, size):
            tag, kind, values, offset = self.entry.unpack_from(self.data, at)
            unit = TYPE_BYTES.get(kind, 0)
            if unit * values <= self.offset_bytes:
                offset = at + size - self.offset_bytes
            value = slice(offset, offset + unit * values)
            fields.append(Field(tag, unit, slice(at, at + size), value))
        return Directory(parent, start, fields, slice(end, end + self.offset_bytes))

    def blobs(self, directory: Directory, tags: Iterable[int] = LENGTHS_OF) -> Iterator[slice]:
        """Where a directory's strips, tiles and thumbnail are."""
        fields = {field.tag: field for field in directory.fields}
        for tag in tags:
            if tag in fields and LENGTHS_OF[tag] in fields:
                starts, lengths = self.numbers(fields[tag]), self.numbers(fields[LENGTHS_OF[tag]])
                yield from (slice(a, a + b) for a, b in zip(starts, lengths, strict=False))

    def keep_only(self, directory: Directory, fields: list[Field]) -> None:
        parts = [len(fields).to_bytes(self.count_bytes, self.order)]
        parts += [bytes(self.data[field.entry]) for field in fields]
        table = b"".join([*parts, self.data[directory.link]])
        self.data[directory.start : directory.start + len(table)] = table

    def shorten(self, field: Field, value: bytes) -> None:
        """Give a field a value that is no longer than its old one."""
        # So short a value would belong inside the entry.
        least = min(self.offset_bytes + 1, len(self.data[field.value]))
        count = -(-max(len(value), least) // field.unit)
        self.data[field.value] = value.ljust(len(self.data[field.value]), b"\0")
        self.set_number(slice(field.entry.start + 4, self._offset_of(field).start), count)

    def in_use(self) -> NDArray[np.bool_]:
        """For each byte, whether a reader can reach it."""
        used = np.zeros(len(self.data), bool)
        used[: self.root.stop] = True
        for directory in self.directories():
            used[directory.start : directory.link.stop] = True
            for span in (*(field.value for field in directory.fields), *self.blobs(directory)):
                used[span] = True
        return used

    def compacted(self) -> bytes:
        """Close the gaps, and return the bytes. Only for EXIF, whose offsets are all known."""
        # Whole pairs of bytes go, so that even offsets stay even.
        used = self.in_use()
        used = np.logical_or.reduceat(used, range(0, len(used), 2)).repeat(2)[: len(used)]
        moved: NDArray[np.intp] = np.cumsum(used) - used
        offsets = {place.start: (place, self.number(place)) for place in self._offset_places()}
        for place, offset in offsets.values():
            if offset < len(moved):
                self.set_number(place, int(moved[offset]))
        return bytes(np.frombuffer(self.data, np.uint8)[used])

    def _offset_places(self) -> Iterator[slice]:
        yield self.root
        for directory in self.directories():
            yield directory.link
            for field in directory.fields:
                if field.value.stop - field.value.start > self.offset_bytes:
                    yield self._offset_of(field)
                if field.tag in POINTERS or field.tag in LENGTHS_OF:
                    yield from self._places(field)

    def _offset_of(self, field: Field) -> slice:
        return slice(field.entry.stop - self.offset_bytes, field.entry.stop)

    def _places(self, field: Field) -> list[slice]:
        starts = range(field.value.start, min(field.value.stop, len(self.data)), field.unit or 1)
        return [slice(start, start + field.unit) for start in starts]
