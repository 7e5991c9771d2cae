"""Rows of figures as aligned text or as CSV."""

import csv
import io
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

Rows = Sequence[Mapping[str, Any]]

# Each figure of a comparison, with its heading and its format.
FIGURES = {
    "used": ("used", ",.0f"),
    "mae": ("MAE", ".2f"),
    "mse": ("MSE", ".2f"),
    "psnr": ("PSNR", ".2f"),
    "delta_e": ("ΔE", ".2f"),
    "q": ("Q", ",.0f"),
    "seconds": ("seconds", ".4f"),
}
HEADINGS = ["method", "colours", *(heading for heading, _ in FIGURES.values())]
# A spreadsheet runs a cell that begins with one of these.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def mean_rows(rows: Rows) -> list[dict[str, Any]]:
    """The mean over the images, for each method and size."""
    groups: dict[tuple[str, int], list[Mapping[str, Any]]] = {}
    for row in rows:
        groups.setdefault((row["method"], row["colors"]), []).append(row)
    return [
        {**group[0], **{name: fmean(row[name] for row in group) for name in FIGURES}}
        for group in groups.values()
    ]


def cells_of(rows: Rows) -> list[list[str]]:
    """The text under `HEADINGS`, by palette size."""
    return [
        [
            row["method"],
            str(row["colors"]),
            *(format(row[name], form) for name, (_, form) in FIGURES.items()),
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
    writer.writerow(["image", "method", "colors", *FIGURES])
    for row in rows:
        names = (row["image"], row["method"])
        guarded = [
            "'" + name if name.lstrip(" ").startswith(FORMULA_STARTS) else name for name in names
        ]
        writer.writerow([*guarded, row["colors"], *(row[name] for name in FIGURES)])
    return file.getvalue().encode(errors="replace")
