"""Frames on one palette."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from huetree.core.checks import check_choice
from huetree.formats.animation_writing import stream_animation
from huetree.formats.indexed_frames import IndexedFrames
from huetree.formats.writing import Target, choose_format, write_to
from huetree.palettes.indexed import Indexed
from huetree.palettes.methods.base import EFFORTS, Effort
from huetree.palettes.palette import Palette


@dataclass(frozen=True, eq=False, repr=False)
class Animation:
    """Whole `frames` on one palette, each shown for its entry of `durations`, in milliseconds.

    `plays` is how many times it runs in all. 0 is for ever. `stand_in` is the picture that an
    animated PNG may hold for viewers without animation.
    """

    frames: tuple[Indexed, ...]
    durations: tuple[float, ...]
    plays: int = 0
    stand_in: Indexed | None = None

    def __post_init__(self) -> None:
        kinds = {(frame.palette, frame.indices.shape) for frame in self.images}
        if len(kinds) != 1 or not self.frames or len(self.durations) != len(self.frames):
            raise ValueError(
                "an animation has frames of one size and palette, each with a duration"
            )

    @property
    def palette(self) -> Palette:
        return self.frames[0].palette

    @property
    def images(self) -> tuple[Indexed, ...]:
        """The frames, and then the stand-in if there is one."""
        return (*self.frames, *([] if self.stand_in is None else [self.stand_in]))

    def to_array(self) -> NDArray[np.uint8]:
        """The frames: `(N, H, W, 3)` uint8, or `(N, H, W, 4)` if the palette has alpha."""
        return self.palette.colors.take([frame.indices for frame in self.frames], axis=0)

    def encode(
        self, format: str, *, effort: Effort = "normal", threads: int | None = None
    ) -> bytes:
        """The bytes of a "gif", an animated "png" or a lossless "webp"."""
        first = self.frames[0]
        frames = IndexedFrames(
            zip((frame.indices for frame in self.frames), self.durations, strict=True),
            len(self),
            first.indices.shape,
            self.palette.colors,
            self.plays,
            first.tags,
            None if self.stand_in is None else self.stand_in.indices,
        )
        effort = check_choice("effort", effort, EFFORTS)
        return b"".join(stream_animation(frames, choose_format(None, format), effort, threads))

    def save(self, path: Target, format: str | None = None, *, effort: Effort = "normal") -> None:
        """Write GIF, animated PNG or lossless WebP, by the extension unless `format` is given."""
        write_to(path, self.encode(choose_format(path, format), effort=effort), self.frames[0].tags)

    def __len__(self) -> int:
        return len(self.frames)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.to_array(), dtype)

    def __repr__(self) -> str:
        height, width = self.frames[0].indices.shape
        return f"<Animation {width}×{height}, {len(self)} frames, {len(self.palette)} colours>"

    def _repr_png_(self) -> bytes:
        return self.encode("png") if len(self.palette) <= 256 else self.frames[0]._repr_png_()


def hold_still(indices: NDArray[Any], pixels: NDArray[np.uint8]) -> None:
    """Where `(N, H, W, C)` pixels repeat the frame before, make `(N, H, W)` indices repeat it."""
    # Comparing whole pixels is several times as fast as comparing their channels.
    whole = pixels.view(np.uint32 if pixels.shape[3] == 4 else f"V{pixels.shape[3]}")[..., 0]
    for number in range(1, len(indices)):
        np.copyto(indices[number], indices[number - 1], where=whole[number] == whole[number - 1])
