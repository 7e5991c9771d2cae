"""Frames of indices, with their timing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from huetree.animation.frame_store import FrameStore
from huetree.core.checks import check_choice
from huetree.core.file_bytes import spooled
from huetree.formats.animation_writing import stream_animation
from huetree.formats.indexed_frames import IndexedFrame, IndexedFrames
from huetree.formats.writing import Target, choose_format, write_to
from huetree.palettes.indexed import Indexed, nominal_palette
from huetree.palettes.methods.base import EFFORTS, Effort
from huetree.palettes.palette import Palette, PaletteLike


@dataclass(frozen=True, eq=False, repr=False)
class Animation:
    """Whole `frames`, each shown for its entry of `durations`, in milliseconds.

    `plays` is how many times it runs in all. 0 is for ever. `stand_in` is the picture that an
    animated PNG may hold for viewers without animation.
    """

    frames: Sequence[Indexed]
    durations: tuple[float, ...]
    plays: int = 0
    stand_in: Indexed | None = None

    def __post_init__(self) -> None:
        # Stored frames are alike, and to build them all would take time.
        images = [*(self.frames[:1] if isinstance(self.frames, FrameStore) else self.frames)]
        shapes = {each.indices.shape for each in (*images, self.stand_in) if each is not None}
        if len(shapes) != 1 or not self.frames or len(self.durations) != len(self.frames):
            raise ValueError("an animation has frames of one size, each with a duration")

    @property
    def palette(self) -> Palette:
        """The palette of all frames."""
        first, *others = self.palettes
        if others:
            raise ValueError("each scene has a palette of its own: use `palettes`")
        return first

    @property
    def palettes(self) -> tuple[Palette, ...]:
        """Each palette once. The one that most frames have comes first."""
        frames = self.frames
        each = (
            frames.palettes if isinstance(frames, FrameStore) else [one.palette for one in frames]
        )
        each += [] if self.stand_in is None else [self.stand_in.palette]
        return tuple(palette for palette, _ in Counter(each).most_common())

    def to_array(self) -> NDArray[np.uint8]:
        """The frames: `(N, H, W, 3)` uint8, or `(N, H, W, 4)` if the palette has alpha."""
        return np.stack([frame.to_array() for frame in self.frames])

    def with_nominal(self, nominal: PaletteLike) -> "Animation":
        """The same indices on other colours, as `Indexed.with_nominal` gives them."""
        frames, palettes = self.frames, {self.palette: nominal_palette(self.palette, nominal)}
        if isinstance(frames, FrameStore):
            frames = frames.with_palettes(palettes, frames.tags.without_color)
        else:
            frames = [frame.with_nominal(palettes[self.palette]) for frame in frames]
        stand_in = self.stand_in and self.stand_in.with_nominal(nominal)
        return replace(self, frames=frames, stand_in=stand_in)

    def stream(
        self, format: str, *, effort: Effort = "normal", threads: int | None = None
    ) -> Iterator[bytes]:
        """The file that `encode` returns, in pieces."""
        first, (palette, *others) = self.frames[0], self.palettes
        if isinstance(self.frames, FrameStore):
            pairs = self.frames.with_strings()
        else:
            pairs = ((frame, None) for frame in self.frames)
        frames = IndexedFrames(
            (
                IndexedFrame(frame.indices, duration, _unless(frame.palette, palette), strings)
                for (frame, strings), duration in zip(pairs, self.durations, strict=True)
            ),
            len(self),
            first.indices.shape,
            palette.colors,
            self.plays,
            first.tags,
            None if self.stand_in is None else self.stand_in.indices,
        )
        format = choose_format(None, format)
        if others and format == "png":
            raise ValueError('an animated PNG has one palette: use GIF, or `palettes="one"`')
        return stream_animation(frames, format, check_choice("effort", effort, EFFORTS), threads)

    def encode(
        self, format: str, *, effort: Effort = "normal", threads: int | None = None
    ) -> bytes:
        """The bytes of a "gif", an animated "png" or a lossless "webp"."""
        return b"".join(self.stream(format, effort=effort, threads=threads))

    def save(self, path: Target, format: str | None = None, *, effort: Effort = "normal") -> None:
        """Write GIF, animated PNG or lossless WebP, by the extension unless `format` is given."""
        pieces = self.stream(choose_format(path, format), effort=effort)
        with spooled(pieces) as file:
            write_to(path, file, self.frames[0].tags)

    def __len__(self) -> int:
        return len(self.frames)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.to_array(), dtype)

    def __repr__(self) -> str:
        height, width = self.frames[0].indices.shape
        palettes = self.palettes
        colors = f"{len(palettes)} palettes" if palettes[1:] else f"{len(palettes[0])} colours"
        return f"<Animation {width}×{height}, {len(self)} frames, {colors}>"

    def _repr_png_(self) -> bytes:
        fits = len(self.palettes) == 1 and len(self.palette) <= 256
        return self.encode("png") if fits else self.frames[0]._repr_png_()


def _unless(palette: Palette, usual: Palette) -> NDArray[np.uint8] | None:
    return None if palette is usual or palette == usual else palette.colors
