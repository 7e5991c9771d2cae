"""Chains of samples along edges, and the lines and curves that are fitted to them."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spread
from huetree.kernels.vector.splines import Splines
from huetree.kernels.vector.straights import Straights

SAMPLES_PER_TASK = 1 << 11


class Chains(NamedTuple):
    """Rows of x, y and slack, cut at `starts`. A chain is `closed`, or runs between its `ends`."""

    samples: NDArray[np.float32]
    starts: NDArray[np.int32]
    closed: NDArray[np.uint8]
    ends: NDArray[np.float32]

    def tasks(self) -> list[slice]:
        cuts = self.starts.searchsorted(range(0, len(self.samples), SAMPLES_PER_TASK)).tolist()
        return [slice(*pair) for pair in pairwise(sorted({*cuts, len(self.closed)}))]


class Ragged(NamedTuple):
    """Rows, and how many of them belong to each chain."""

    rows: NDArray[np.float32]
    counts: NDArray[np.int32]

    @property
    def starts(self) -> NDArray[np.int32]:
        return starts_of(self.counts)

    @classmethod
    def joined(cls, parts: list["Ragged"]) -> "Ragged":
        rows, counts = zip(*parts, strict=True)
        return cls(np.concatenate(rows), np.concatenate(counts))


def starts_of(counts: NDArray[np.int32]) -> NDArray[np.int32]:
    """Where each of some runs starts, and then where the last ends."""
    starts = np.zeros(len(counts) + 1, np.int32)
    counts.cumsum(out=starts[1:])
    return starts


def straighten(chains: Chains, threads: int | None) -> Ragged:
    """Each chain's straight stretches, as rows of mean, direction and number of samples."""

    def cut(task: slice) -> Ragged:
        starts, closed = chains.starts[task.start : task.stop + 1], chains.closed[task]
        lines = np.empty((starts[-1] - starts[0], 5), np.float32)
        counts = np.empty(len(closed), np.int32)
        straights = Straights(int(np.diff(starts).max()))
        return Ragged(
            lines[: straights.cut(chains.samples, starts, closed, lines, counts)].copy(), counts
        )

    return Ragged.joined(spread(cut, chains.tasks(), threads))


def with_junctions_placed(chains: Chains, lines: Ragged, width: int, height: int) -> Chains:
    """Move each junction from its pixel corner to where the stretches that end in it meet."""
    corners = chains.ends.reshape(-1, 2).astype(np.int64)
    _, junctions = np.unique(corners[:, 1] * (width + 1) + corners[:, 0], return_inverse=True)
    starts = lines.starts
    last = lines.rows[np.column_stack([starts[:-1], starts[1:] - 1]).reshape(-1)].astype(float)
    nx, ny, trust = last[:, 3], -last[:, 2], np.minimum(last[:, 4] / 4, 1) ** 2
    gap = nx * (last[:, 0] - corners[:, 0]) + ny * (last[:, 1] - corners[:, 1])
    xx, xy, yy, x, y = (
        np.bincount(junctions, trust * term)[junctions]
        for term in (nx * nx, nx * ny, ny * ny, nx * gap, ny * gap)
    )
    # The corner itself counts a little, for stretches that are short or parallel.
    across, down = xx + 0.05, yy + 0.05
    steps = np.column_stack([x * down - y * xy, y * across - x * xy])
    steps /= (across * down - xy**2)[:, None]
    is_inside = (corners > 0) & (corners < (width, height))
    ends = (corners + steps.clip(-1, 1) * is_inside).astype(np.float32)
    return chains._replace(ends=ends.reshape(-1, 2, 2))


def fit_splines(chains: Chains, lines: Ragged, curved: bool, threads: int | None) -> Ragged:
    """Each chain's nodes from end to end, as rows of x, y and 1 for a curve's handle."""
    starts = lines.starts

    def fit(task: slice) -> Ragged:
        own, line_counts = lines.rows[starts[task.start] : starts[task.stop]], lines.counts[task]
        nodes = np.empty((15 * len(own) + 4 * len(line_counts), 3), np.float32)
        counts = np.empty_like(line_counts)
        filled = Splines(int(line_counts.max()), curved).fit(
            chains.samples[chains.starts[task.start] :],
            chains.closed[task],
            chains.ends[task],
            own,
            line_counts,
            nodes,
            counts,
        )
        return Ragged(nodes[:filled].copy(), counts)

    return Ragged.joined(spread(fit, chains.tasks(), threads, 0.6))
