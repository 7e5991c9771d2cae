"""How the error of a hierarchy falls with the count, as columns and as a plot."""

import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.checks import check_choice
from huetree.formats.writing import Target, write_to
from huetree.regions.hierarchy import Hierarchy
from huetree.regions.tables import encode_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CURVE_FORMATS = ("csv", "png", "svg", "pdf")
# Every count is listed up to here. Beyond, the curve is smooth, and steps of about 1% follow it.
DENSE_COUNTS = 10_000
SPARSE_COUNTS = 1000


def sigma_curve(hierarchy: Hierarchy, most: int | None = None) -> dict[str, NDArray[Any]]:
    """The columns `count` and `sigma`, from the fewest regions to the `most`, by default all."""
    first = max(hierarchy.min_count, 1)
    last = min(most or hierarchy.max_count, hierarchy.max_count)
    counts = np.arange(first, min(last + 1, first + DENSE_COUNTS))
    if len(counts) and counts[-1] < last:
        sparse = np.geomspace(counts[-1], last, SPARSE_COUNTS)
        counts = np.union1d(counts, np.rint(sparse).astype(counts.dtype))
    return {"count": counts, "sigma": hierarchy.sigma(counts)}


def plot_sigma(hierarchies: Mapping[str, Hierarchy], most: int | None = None) -> "Figure":
    """A Matplotlib figure of sigma against the count, with one named line a hierarchy.

    >>> import huetree as ht
    >>> image = [[0, 90, 1, 91]]
    >>> figure = plot_sigma({"segment": ht.segment(image), "cluster": ht.cluster(image)})
    >>> len(figure.axes[0].lines)
    2
    """
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise ImportError("plots need an extra package: pip install matplotlib") from None
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="count", ylabel="σ")
    lines = [axes.plot(*sigma_curve(tree, most).values())[0] for tree in hierarchies.values()]
    # A dollar sign would start a formula.
    axes.legend(lines, [name.replace("$", r"\$") for name in hierarchies], frameon=False)
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    return figure


def save_curve(
    hierarchy: Hierarchy, target: Target, format: str | None = None, name: str = "σ"
) -> None:
    """Write `sigma_curve` as "csv", or its plot with this `name` as "png", "svg" or "pdf".

    The format is by default that of the extension, and CSV for an open file.
    """
    if format is None:
        is_path = isinstance(target, str | os.PathLike)
        format = Path(str(target)).suffix[1:].lower() if is_path else "csv"
    if check_choice("format", format, CURVE_FORMATS) == "csv":
        data = encode_csv(sigma_curve(hierarchy))
    else:
        data = encode_plot(plot_sigma({name: hierarchy}), format)
    write_to(target, data)


def encode_plot(figure: "Figure", format: str) -> bytes:
    """A PNG, SVG or PDF file of a figure. With no date and no random names, it never varies."""
    from matplotlib import rc_context

    file, no_date = io.BytesIO(), {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
    with rc_context({"svg.hashsalt": "huetree"}):
        figure.savefig(file, format=format, metadata=no_date.get(format))
    return file.getvalue()
