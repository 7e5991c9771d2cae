"""One palette for many files, some of which may be unreadable or unsuitable."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from huetree.core.progress import Progress
from huetree.formats.color.profiles import to_srgb
from huetree.formats.picture import Picture
from huetree.jobs.batches.inputs import Input
from huetree.jobs.batches.outcomes import Outcome, failure
from huetree.jobs.fit_palette import fit_palette
from huetree.palettes.palette import Palette

if TYPE_CHECKING:
    from huetree.animation.editing import Edit


class Reader(NamedTuple):
    """Which pictures of a file count."""

    max_pixels: int
    page: int | None
    edit: "Edit | None" = None
    threads: int | None = None

    def pictures(self, item: Input) -> Iterator[Picture]:
        """The page, or each frame of an animation, as sRGB."""
        with item.opened_for_palette(self.max_pixels, self.page) as opened:
            if opened is not None:
                yield to_srgb(
                    self.edit.framing.apply(opened, self.threads) if self.edit else opened
                )
                return
        from huetree.animation.editing import Edit
        from huetree.jobs.load_frames import frames_of_file

        edit = self.edit or Edit()
        yield from frames_of_file(item.source, item.name, edit, self.max_pixels).to_srgb()


def fit_shared(
    inputs: Sequence[Input],
    reader: Reader,
    options: Mapping[str, Any],
    progress: Progress,
    fit_all: Callable[..., Palette] = fit_palette,
) -> tuple[Palette | None, dict[str, Outcome]]:
    """The palette of the inputs that suit the options, if any do, and the failures by name."""
    failures: dict[str, Outcome] = {}
    weights = options.get("weights")

    def readable() -> Iterator[Picture]:
        for number, item in enumerate(inputs):
            progress(number / len(inputs))
            if item.name in failures:
                continue
            pictures = reader.pictures(item)
            try:
                first = [next(pictures)]
            except Exception as error:
                failures[item.name] = failure(item.name, error)
                continue
            yield first.pop()
            yield from pictures

    def fit(pictures: Iterator[Picture], count: int) -> Palette | None:
        if (first := next(pictures, None)) is None:
            return None
        each = {} if weights is None else {"weights": [weights] * count}
        return fit_all(chain([first], pictures), **{**options, **each})

    if weights is None:
        try:
            return fit(readable(), 0), failures
        except (ValueError, MemoryError):
            pass
    # A fit cannot forget what it has seen, so each file is tried alone and the fit starts again.
    # This also counts the pictures, each of which needs its weights.
    count = 0
    for item in inputs:
        try:
            own = 0 if weights is None else sum(1 for _ in reader.pictures(item))
            fit(reader.pictures(item), own)
            count += own
        except Exception as error:
            failures[item.name] = failure(item.name, error)
    return fit(readable(), count), failures
