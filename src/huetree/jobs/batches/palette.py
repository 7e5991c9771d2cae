"""The palette of some files and folders."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from huetree.core.checks import check_choice, check_integer, check_used
from huetree.core.progress import Progress, part_of
from huetree.formats.atomic import PathLike, made_from
from huetree.formats.picture import Picture
from huetree.formats.reading import MAX_PIXELS
from huetree.jobs.batches.inputs import STANDARD_STREAM, Paths
from huetree.jobs.batches.options import checked_options
from huetree.jobs.batches.outcomes import Outcome, Report, ignore
from huetree.jobs.batches.outputs import check_outputs, write_output
from huetree.jobs.batches.shared_palette import Reader, fit_shared
from huetree.jobs.batches.walks.exclusions import Exclude
from huetree.jobs.batches.walks.listing import Listing
from huetree.jobs.fit_palette import fit_palette
from huetree.jobs.swatches import swatches
from huetree.palettes.palette import Palette
from huetree.palettes.swatches import SORTS, Sort, Swatches, order_by

Purpose = Literal["swatches", "remap"]
PURPOSES: tuple[Purpose, ...] = get_args(Purpose)

COLORS = 8
# Nobody names so many colours: they are wanted to paint with.
FEWEST_TO_REMAP = 16


class FoundPalette(NamedTuple):
    """The `palette`, which is None if every file failed, and each entry's share of the pixels."""

    palette: Palette | None
    shares: list[float]
    outcomes: list[Outcome]


def palette_of_files(
    inputs: Paths,
    output: PathLike | None = None,
    *,
    colors: int = COLORS,
    purpose: Purpose | None = None,
    sort: Sort | None = None,
    shares: bool = True,
    page: int | None = None,
    exclude: Exclude = (),
    force: bool = False,
    max_pixels: int = MAX_PIXELS,
    threads: int | None = None,
    report: Report = ignore,
    progress: Progress = ignore,
    **options: Any,
) -> FoundPalette:
    """Do what `huetree palette` does: find one palette for all inputs, and save it as `output`.

    Args:
        purpose: "swatches" gives the colours that a person would name, as `swatches` does, and
            "remap" a palette to paint with, as `fit_palette` does with `dither=0`. None is "remap"
            from 16 colours up or with any of `options`, and otherwise "swatches".
        sort: as in `swatches`. Locked colours stay first.
        shares: False saves a palette for "remap" a second pass over the files.
        options: those of `fit_palette`, with one `weights` for all pictures.

    The other arguments are those of `quantize_files`.
    """
    target = None if output is None else os.fspath(output)
    if target is not None:
        from huetree.formats.palettes.palette_files import encode_palette, palette_format

        format = "hex" if target == STANDARD_STREAM else palette_format(target)
    check_choice("sort", sort, (*SORTS, None))
    if check_choice("purpose", purpose, (*PURPOSES, None)) is None:
        is_many = check_integer("colors", colors, 1) >= FEWEST_TO_REMAP
        purpose = "remap" if is_many or options else "swatches"
    if purpose == "swatches":
        check_used(options, (), '`purpose="swatches"` makes no fit')
    fit: Callable[..., Palette] = (
        swatches if purpose == "swatches" else partial(fit_palette, dither=0)
    )
    options = checked_options(fit, {"colors": colors, "threads": threads, **options})
    check_outputs([target], force)
    listing, reader = Listing(inputs, target, exclude), Reader(max_pixels, page)
    files = listing.require_files()
    reads_twice = purpose == "remap" and (shares or sort == "share")
    half = 0.5 if reads_twice else 1
    palette, failures = fit_shared(files, reader, options, part_of(progress, 0, half), fit)
    outcomes = [failures.get(item.name) or Outcome(item.name, target) for item in files]
    outcomes += listing.skipped
    for outcome in outcomes:
        report(outcome)
    if palette is None:
        return FoundPalette(None, [], outcomes)

    used = [item for item in files if item.name not in failures]

    def pictures() -> Iterator[Picture]:
        for number, item in enumerate(used):
            progress(half + half * number / len(used))
            yield from reader.pictures(item)

    found = list(palette.shares) if isinstance(palette, Swatches) else []
    if reads_twice:
        from huetree.jobs.color_shares import color_shares

        found = color_shares(pictures(), palette, threads=threads)
    if sort:
        palette, found = _sorted(palette, found, sort, len(options.get("locked") or ()))
    if target is not None:
        with made_from([item.origin() for item in used], force=force):
            write_output(target, encode_palette(palette.colors, format), text=True)
    progress(1)
    return FoundPalette(palette, found, outcomes)


def _sorted(
    palette: Palette, shares: list[float], sort: Sort, locked: int
) -> tuple[Palette, list[float]]:
    free = order_by(sort, palette[locked:], np.array(shares[locked:]))
    order = [*range(locked), *(locked + free)]
    return Palette(palette[order]), [shares[index] for index in order] if shares else []
