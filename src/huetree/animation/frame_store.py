"""The frames of a result, kept as what each one changes."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from huetree.animation.spool import Spool
from huetree.formats.indexed_frames import Box, Strings
from huetree.formats.picture import Tags
from huetree.palettes.indexed import Indexed
from huetree.palettes.palette import Palette

# So that any frame can be rebuilt in few steps, one in so many is also kept whole.
KEY_INTERVAL = 32


class _Change(NamedTuple):
    """`patch` and `whole` are numbers in the spool. `strings` lacks its symbols, the patch."""

    palette: Palette
    box: Box
    patch: int
    whole: int | None
    strings: Strings | None


class FrameStore(Sequence[Indexed]):
    """It acts as a tuple of whole frames, each of which is built when it is asked for."""

    def __init__(self, tags: Tags) -> None:
        self.tags, self._spool = tags, Spool()
        self._changes: list[_Change] = []

    def append(
        self, indices: NDArray[Any], palette: Palette, box: Box, strings: Strings | None
    ) -> None:
        """Add a whole frame, which differs from the last only in `box`."""
        patch = indices[box] if strings is None else strings.symbols
        whole = None if len(self) % KEY_INTERVAL else self._spool.append(indices)
        strings = strings and strings._replace(symbols=np.empty(0, np.uint8))
        self._changes.append(_Change(palette, box, self._spool.append(patch), whole, strings))

    @property
    def palettes(self) -> list[Palette]:
        return [change.palette for change in self._changes]

    def with_palettes(self, palettes: Mapping[Palette, Palette], tags: Tags) -> "FrameStore":
        """The same indices, with another palette in place of each."""
        store = FrameStore(tags)
        store._changes = [each._replace(palette=palettes[each.palette]) for each in self._changes]
        store._spool = self._spool
        return store

    def with_strings(self, first: int = 0) -> Iterator[tuple[Indexed, Strings | None]]:
        """The frames from a key frame on, each with the LZW symbols that were chosen for it."""
        indices: NDArray[Any] = np.empty(0)
        for palette, box, number, whole, strings in islice(self._changes, first, None):
            patch = self._spool[number]
            indices = indices.copy() if whole is None else self._spool[whole]
            if whole is None:
                is_drawn = (
                    True if strings is None or strings.hole is None else patch != strings.hole
                )
                np.copyto(indices[box], patch, where=is_drawn)
            yield Indexed(indices, palette, self.tags), strings and strings._replace(symbols=patch)

    def __iter__(self) -> Iterator[Indexed]:
        return (frame for frame, _ in self.with_strings())

    def __len__(self) -> int:
        return len(self._changes)

    @overload
    def __getitem__(self, index: int) -> Indexed: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Indexed, ...]: ...
    def __getitem__(self, index: int | slice) -> Indexed | tuple[Indexed, ...]:
        if isinstance(index, slice):
            return tuple(self[number] for number in range(len(self))[index])
        key, steps = divmod(range(len(self))[index], KEY_INTERVAL)
        return next(islice(self.with_strings(key * KEY_INTERVAL), steps, None))[0]

    def __add__(self, other: Sequence[Indexed]) -> tuple[Indexed, ...]:
        return (*self, *other)

    def __radd__(self, other: Sequence[Indexed]) -> tuple[Indexed, ...]:
        return (*other, *self)

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (list(self),)
