"""The palette of some files and folders."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from huetree.formats.atomic import PathLike, made_from
from huetree.formats.palettes.palette_files import encode_palette, palette_format
from huetree.formats.picture import Picture
from huetree.formats.reading import MAX_PIXELS
from huetree.jobs.batches.inputs import STANDARD_STREAM, Paths
from huetree.jobs.batches.options import checked_options
from huetree.jobs.batches.outcomes import Outcome, Progress, Report, ignore, stage
from huetree.jobs.batches.outputs import check_outputs, write_output
from huetree.jobs.batches.shared_palette import Reader, fit_shared
from huetree.jobs.batches.walks.ignore_rules import Exclude
from huetree.jobs.batches.walks.listing import Listing
from huetree.jobs.color_shares import color_shares
from huetree.jobs.fit_palette import fit_palette
from huetree.palettes.palette import Palette

COLORS = 8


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
    """Do what `huetree palette` does: fit one palette to all inputs, and save it as `output`.

    `shares=False` saves a second pass over the files. `options` are those of `fit_palette`, with
    one `weights` for all pictures, and `dither=0` by default. The other arguments are those of
    `quantize_files`.
    """
    target = None if output is None else os.fspath(output)
    format = "hex" if target is None or target == STANDARD_STREAM else palette_format(target)
    # Swatches should be colours of the pictures, which those made for mixing need not be.
    options = checked_options(
        fit_palette, {"colors": colors, "threads": threads, "dither": 0, **options}
    )
    check_outputs([target], force)
    listing, reader = Listing(inputs, target, exclude), Reader(max_pixels, page)
    files = listing.files
    half = 0.5 if shares else 1
    palette, failures = fit_shared(files, reader, options, stage(progress, 0, half))
    outcomes = [failures.get(item.name) or Outcome(item.name, target) for item in files]
    outcomes += listing.skipped
    for outcome in outcomes:
        report(outcome)
    if palette is None:
        return FoundPalette(None, [], outcomes)

    used = [item for item in files if item.name not in failures]
    if target is not None:
        with made_from([item.origin() for item in used], force=force):
            write_output(target, encode_palette(palette.colors, format), text=True)

    def pictures() -> Iterator[Picture]:
        for number, item in enumerate(used):
            progress(half + half * number / len(used))
            yield from reader.pictures(item)

    found = color_shares(pictures(), palette, threads=threads) if shares else []
    progress(1)
    return FoundPalette(palette, found, outcomes)
