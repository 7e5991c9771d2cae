"""Rows of measures as aligned text or as CSV."""

import csv
import io
from collections.abc import Mapping, Sequence
from itertools import chain
from statistics import fmean
from typing import Any, NamedTuple

Rows = Sequence[Mapping[str, Any]]


class Measure(NamedTuple):
    """A column of a comparison. `better` is 1 if more is, -1 if less is, and 0 if neither."""

    heading: str
    format: str
    better: int
    meaning: str


MEASURES = {
    "used": Measure("used", ",.0f", 0, "The number of colours that the result really has."),
    "mae": Measure("MAE", ".2f", -1, "The mean absolute error of a channel, from 0 to 255."),
    "mse": Measure("MSE", ".2f", -1, "The mean squared error of a channel. Dithering raises it."),
    "psnr": Measure("PSNR", ".2f", 1, "The peak signal-to-noise ratio: the MSE in decibels."),
    "delta_e": Measure("ΔE", ".2f", -1, "The mean distance in CIELAB. About 2 can just be seen."),
    "q": Measure("Q", ",.0f", -1, "Borsotti's measure, which punishes specks and dithering."),
    "seconds": Measure("seconds", ".4f", -1, "The time of one run, without reading or saving."),
    "score": Measure(
        "score",
        ".1f",
        1,
        "The perceptual score: SSIMULACRA2, or less if a small mark is lost. 100 is identical, 90 "
        "can hardly be told from the original, and 70 is visibly different.",
    ),
}
HEADINGS = ["method", "colours", *(measure.heading for measure in MEASURES.values())]
# A spreadsheet runs a cell that begins with one of these.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def alike_images(rows: Rows) -> list[dict[str, Rows]]:
    """The rows of each image, grouped by the methods that ran. A fair mean stays in one group."""
    images: dict[str, list[Mapping[str, Any]]] = {}
    for row in rows:
        images.setdefault(row["image"], []).append(row)
    groups: dict[frozenset[str], dict[str, Rows]] = {}
    for name, own in images.items():
        groups.setdefault(frozenset(row["method"] for row in own), {})[name] = own
    return [groups[methods] for methods in sorted(groups, key=len, reverse=True)]


def mean_rows(images: Mapping[str, Rows]) -> list[dict[str, Any]]:
    """The mean over the images, for each method and size."""
    groups: dict[tuple[str, int], list[Mapping[str, Any]]] = {}
    for row in chain.from_iterable(images.values()):
        groups.setdefault((row["method"], row["colors"]), []).append(row)
    return [
        {**group[0], **{name: fmean(row[name] for row in group) for name in MEASURES}}
        for group in groups.values()
    ]


def cells_of(rows: Rows) -> list[list[str]]:
    """The text under `HEADINGS`, by palette size."""
    return [
        [
            row["method"],
            str(row["colors"]),
            *(format(row[name], measure.format) for name, measure in MEASURES.items()),
        ]
        for row in sorted(rows, key=lambda row: row["colors"])
    ]


def text_table(rows: Rows) -> str:
    # A pipe on Windows has a code page without Greek.
    lines = [[heading.replace("Δ", "d") for heading in HEADINGS], *cells_of(rows)]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, figures, widths)]) for name, *figures in lines
    )


def csv_table(rows: Rows) -> bytes:
    """The rows as UTF-8 CSV, in which text stays text."""
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(["image", "method", "colors", *MEASURES])
    for row in rows:
        names = (row["image"], row["method"])
        guarded = [
            "'" + name if name.lstrip(" ").startswith(FORMULA_STARTS) else name for name in names
        ]
        writer.writerow([*guarded, row["colors"], *(row[name] for name in MEASURES)])
    return file.getvalue().encode(errors="replace")
