"""What a size such as "800x480:fill" means, and where it puts a picture."""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias, Union

from huetree.core.checks import check_integer

SizeLike: TypeAlias = Union[int, str, tuple[int, int], "Size"]

_SIDE = r"([1-9][0-9]{0,11})"
_BOX = re.compile(rf"{_SIDE}?(?:[x×]{_SIDE}?)?(?::(fit|fill|pad))?")
_PERCENT = re.compile(r"([0-9]{1,12}(?:\.[0-9]{1,12})?)%")


class Axis(NamedTuple):
    """The `source` pixels along one axis become `scaled` ones, centred on `canvas` ones."""

    source: float
    scaled: int
    canvas: int

    @property
    def step(self) -> float:
        """How many source pixels make one of the result."""
        return self.source / self.scaled

    @property
    def kept(self) -> slice:
        """The scaled pixels that are not cropped."""
        first = max(self.scaled - self.canvas, 0) // 2
        return slice(first, first + min(self.scaled, self.canvas))

    @property
    def covered(self) -> slice:
        """The pixels of the canvas that are not padding."""
        first = max(self.canvas - self.scaled, 0) // 2
        return slice(first, first + min(self.scaled, self.canvas))

    def place(self, position: float) -> float:
        """Where a position in the source lands on the canvas. Both count from the outer edge."""
        return float(position / self.step - self.kept.start + self.covered.start)


class Layout(NamedTuple):
    down: Axis
    across: Axis


@dataclass(frozen=True)
class Size:
    """A `box` of width and height, of which one may be infinite, or else a `scale`."""

    box: tuple[float, float] | None = None
    scale: float = 1.0
    mode: str = "fit"
    # The width and height of weights that are resized beside the picture, which must have the same.
    of_weights: tuple[int, int] | None = None

    @classmethod
    def of(cls, size: SizeLike | None) -> "Size":
        """Check a size as a user gives it.

        >>> Size.of("800x480:fill").layout(1000, 1000, 10**6).down
        Axis(source=1000, scaled=800, canvas=480)
        """
        if size is None or isinstance(size, Size):
            return size or cls()
        if isinstance(size, tuple | list) and len(size) == 2:
            size = "x".join(str(check_integer("resize", side, 1)) for side in size)
        text = str(size).lower()
        if (percent := _PERCENT.fullmatch(text)) and float(percent[1]):
            return cls(scale=float(percent[1]) / 100)
        width, height, mode = box.groups() if (box := _BOX.fullmatch(text)) else (None,) * 3
        if not (width and height if mode in ("fill", "pad") else width or height):
            raise ValueError(
                "resize must be like 480, x270, 480x270, 480x270:fill, 480x270:pad or 50%, "
                f"not {size!r}"
            )
        return cls((float(width or math.inf), float(height or math.inf)), mode=mode or "fit")

    def layout(self, width: float, height: float, max_pixels: int) -> Layout:
        """Where a picture of this width and height goes."""
        if self.of_weights and self.of_weights != (round(width), round(height)):
            raise ValueError(
                "`weights` has {}×{} pixels and the image {:.0f}×{:.0f}: give one weight for each "
                "pixel before `resize`".format(*self.of_weights, width, height)
            )
        scale = self.scale
        if self.box:
            scale = (max if self.mode == "fill" else min)(self.box[0] / width, self.box[1] / height)
        scaled = max(round(width * scale), 1), max(round(height * scale), 1)
        canvas = self.box if self.box and self.mode != "fit" else scaled
        if canvas[0] * canvas[1] > width * height:
            check_area(int(canvas[0] * canvas[1]), max_pixels)
        return Layout(
            Axis(height, scaled[1], int(canvas[1])), Axis(width, scaled[0], int(canvas[0]))
        )


def check_area(pixels: int, max_pixels: int) -> None:
    if pixels > max_pixels:
        raise ValueError(
            f"`resize` makes {pixels:,} pixels, over the limit of {max_pixels:,}: "
            "choose a smaller size, or raise `max_pixels`"
        )
