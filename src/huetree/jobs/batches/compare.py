"""Comparing palette methods on files and folders."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from huetree.core.progress import Progress
from huetree.formats.atomic import PathLike, made_from
from huetree.formats.inputs import load_for_palette
from huetree.formats.reading import MAX_PIXELS
from huetree.jobs.batches.inputs import Input, Paths
from huetree.jobs.batches.outcomes import Outcome, Report, failure, ignore
from huetree.jobs.batches.outputs import check_outputs, write_output
from huetree.jobs.batches.walks.exclusions import Exclude
from huetree.jobs.batches.walks.listing import Listing
from huetree.jobs.compare import SIZES, Experiment, Methods, Row
from huetree.jobs.palette_options import Alpha
from huetree.reports.tables import alike_images, csv_table, mean_rows, text_table


class Comparison(NamedTuple):
    """The `rows` of `compare`, and an outcome for each file. It prints as a table of means."""

    rows: list[Row]
    outcomes: list[Outcome]

    def __str__(self) -> str:
        groups, tables = alike_images(self.rows), []
        for number, group in enumerate(groups):
            kind = "partly transparent " * number
            title = f"Mean of {len(group)} {kind}image{'s' * (len(group) > 1)}\n"
            tables.append(title * (len(group) + len(groups) > 2) + text_table(mean_rows(group)))
        return "\n\n".join(tables)


def compare_files(
    inputs: Paths,
    methods: Methods | None = None,
    colors: int | Iterable[int] = SIZES,
    *,
    csv: PathLike | None = None,
    html: PathLike | None = None,
    alpha: Alpha = "soft",
    seed: int = 0,
    page: int | None = None,
    exclude: Exclude = (),
    force: bool = False,
    max_pixels: int = MAX_PIXELS,
    threads: int | None = None,
    report: Report = ignore,
    progress: Progress = ignore,
) -> Comparison:
    """Do what `huetree compare` does: `compare` the methods, and write the `csv` and `html` files.

    An outcome's figures are the row with the least MSE at the largest size. The other arguments
    are those of `compare` and `quantize_files`.
    """
    table, report_page = (None if path is None else os.fspath(path) for path in (csv, html))
    check_outputs([table, report_page], force)
    experiment = Experiment(methods, colors, alpha, seed, threads)
    listing = Listing(inputs, None, exclude)
    listing.require_files()
    if report_page:
        experiment.keep_pictures(len(listing.files))
    rows: list[Row] = []
    outcomes, sources = [], []
    for number, item in enumerate(listing.files):
        own: list[Row] = []
        runs = _runs(experiment, item, page, max_pixels)
        while isinstance(step := _step(runs, item.name), dict):
            own.append(step)
            progress((number + len(own) / experiment.runs) / len(listing.files))
        if step is None:
            best = min(own, key=lambda row: (-row["colors"], row["mse"]))
            step = Outcome(item.name, figures=best)
            rows += own
            sources.append(item.origin())
        outcomes.append(step)
        report(step)
    with made_from(sources, force=force):
        if table and rows:
            write_output(table, csv_table(rows), text=True)
        if report_page and rows:
            write_output(report_page, experiment.html(rows), text=True)
    return Comparison(rows, outcomes + listing.report_skipped(report))


def _runs(experiment: Experiment, item: Input, page: int | None, max_pixels: int) -> Iterator[Row]:
    picture = load_for_palette(item.source(), page=page, max_pixels=max_pixels)
    yield from experiment.run(item.name, picture)


def _step(runs: Iterator[Row], name: str) -> Row | Outcome | None:
    """The next row, None at the end, or the file's failure."""
    try:
        return next(runs, None)
    except Exception as error:
        return failure(name, error)
