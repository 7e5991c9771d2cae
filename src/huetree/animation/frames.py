"""An animation as a stream of frames, which can be read any number of times."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from huetree.formats.color.profiles import to_srgb
from huetree.formats.inputs import load_for_palette
from huetree.formats.picture import Picture
from huetree.formats.reading import ImageFile


@dataclass(frozen=True, eq=False, repr=False)
class Frames:
    """Whole frames as a viewer shows them. Each pass decodes them anew, one at a time.

    `timed()` yields each frame with its duration in milliseconds, and iterating yields the frames
    alone. `plays` is how many times the animation runs, with 0 for ever. `stand_in` is what an
    animated PNG shows in a viewer without animation, if that is none of the frames.
    `count` is None where only decoding tells, as in a video, whose `milliseconds` may be known.
    """

    timed: Callable[[], Iterator[tuple[Picture, float]]]
    count: int | None
    plays: int = 0
    stand_in: Picture | None = None
    milliseconds: float | None = None

    @classmethod
    def of_file(cls, file: ImageFile) -> "Frames":
        """The frames of a file, for as long as it is open."""
        return cls(file.frames, file.frame_count, file.decoder.plays, file.stand_in())

    def to_srgb(self) -> "Frames":
        """The same frames, converted from their colour profile."""

        def converted() -> Iterator[tuple[Picture, float]]:
            for picture, duration in self.timed():
                yield to_srgb(load_for_palette(picture)), duration

        stand_in = self.stand_in and to_srgb(load_for_palette(self.stand_in))
        return replace(self, timed=converted, stand_in=stand_in)

    def __iter__(self) -> Iterator[Picture]:
        return (picture for picture, _ in self.timed())

    def __len__(self) -> int:
        return sum(1 for _ in self.timed()) if self.count is None else self.count

    def __repr__(self) -> str:
        return "<Frames>" if self.count is None else f"<Frames: {self.count}>"
