"""From a label image to the SVG path data of each label."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import look_up
from huetree.kernels.vector import edges
from huetree.kernels.vector.path_data import PathWriter
from huetree.vector import stacking
from huetree.vector.chains import Chains, Ragged, fit_splines, straighten, with_junctions_placed
from huetree.vector.style import TOLERANCE, Style
from huetree.vector.topology import Topology, find_topology

# In pixels: the backing strays by less than it is set in.
BACKING_INSET, BACKING_TOLERANCE = 2, 0.35


def trace(
    labels: NDArray[Any],
    colors: NDArray[np.uint8],
    style: Style,
    pixels: NDArray[np.uint8] | None = None,
    threads: int | None = None,
) -> dict[int, str]:
    """The path data of each label in use, in the order of painting, for the nonzero fill rule.

    Args:
        colors: the RGBA of each label. Those with an alpha of 0 are left out.
        pixels: the RGBA picture that was labelled, whose anti-aliasing places the edges.
    """
    labels, visible = np.ascontiguousarray(labels, np.int32), colors[:, 3] > 0
    topology = find_topology(labels, diagonal=style.outlines != "pixels")
    ranks = np.where(visible, np.arange(len(colors), dtype=np.int32), np.int32(-1))
    ring_labels = topology.labels[topology.ring_areas]
    drawn, paths = visible[ring_labels], {}
    if style.shapes == "stacked":
        ranks = stacking.stacking_order(topology, visible)
        is_opaque = drawn.all()
        drawn &= ~stacking.needless_rings(topology, ranks)
        if is_opaque:
            ground = int(ring_labels[ranks[ring_labels].argmin()])
            paths[ground] = "m0 0h{1}v{0}h-{1}z".format(*labels.shape)
            drawn &= ring_labels != ground
    if not drawn.any():
        return paths

    if style.outlines == "pixels":
        nodes = _bends(topology)
    else:
        tolerance, curved = style.outline_tolerance or TOLERANCE, style.outlines == "curves"
        arcs = _sampled(topology, labels, colors, pixels, tolerance)
        lines = straighten(arcs, threads)
        arcs = with_junctions_placed(arcs, lines, *labels.shape[::-1])
        nodes = fit_splines(arcs, lines, curved, threads)
        if style.overlaps:
            topology, under = stacking.tucked(topology, arcs, nodes, labels, ranks, drawn)
            if under is not None:
                if not paths:
                    paths = _backing(look_up(visible, labels), style, ring_labels[drawn], ranks)
                lines = straighten(under, threads)
                nodes = Ragged.joined([nodes, fit_splines(under, lines, curved, threads)])
    order = np.flatnonzero(drawn)[np.argsort(ranks[ring_labels[drawn]], kind="stable")]
    for label, path in _path_data(topology, nodes, order, ring_labels[order]).items():
        paths[label] = paths.get(label, "") + path
    return paths


def _backing(
    opaque: NDArray[np.bool_], style: Style, labels: NDArray[np.int32], ranks: NDArray[np.int32]
) -> dict[int, str]:
    """A rough shape just within the silhouette, in the first colour, which stops any pinhole."""
    for _ in range(BACKING_INSET):
        framed = np.pad(opaque, 1)
        rows = framed[:-2] & framed[1:-1] & framed[2:]
        opaque = rows[:, :-2] & rows[:, 1:-1] & rows[:, 2:]
    colors = np.array([[0] * 4, [255] * 4], np.uint8)
    paths = trace(opaque, colors, Style(style.outlines, "cutout", BACKING_TOLERANCE), threads=1)
    # The move takes the pen back to where path data starts.
    return {int(labels[ranks[labels].argmin()]): path + "M0 0" for path in paths.values()}


def _sampled(
    topology: Topology,
    labels: NDArray[np.int32],
    colors: NDArray[np.uint8],
    pixels: NDArray[np.uint8] | None,
    tolerance: float,
) -> Chains:
    corners, starts = topology.corners, topology.arc_starts
    ends = corners[np.column_stack([starts[:-1], starts[1:] - 1])]
    # An arc that ends where it starts may still do so at a junction, which it has to keep.
    _, junctions, meetings = np.unique(
        ends.view(np.int64).reshape(-1), return_inverse=True, return_counts=True
    )
    closed = (ends[:, 0] == ends[:, 1]).all(axis=1) & (meetings[junctions[::2]] == 2)
    samples = np.empty((len(corners) - len(ends), 3), np.float32)
    edges.sample_steps(corners, starts, closed.view(np.uint8), tolerance, samples)
    if pixels is not None:
        edges.Coverage(pixels, labels, colors).sample(corners, starts, tolerance, samples)
    edges.spare_thin_parts(labels, corners, starts, tolerance, samples)
    firsts = (starts - np.arange(len(starts))).astype(np.int32)
    return Chains(samples, firsts, closed.view(np.uint8), ends.astype(np.float32))


def _bends(topology: Topology) -> Ragged:
    """The corners at which each arc ends or bends, as nodes."""
    corners, starts = topology.corners, topology.arc_starts
    kept = np.ones(len(corners), bool)
    kept[1:-1] = (corners[2:] != corners[:-2]).all(axis=1)
    kept[starts[:-1]] = kept[starts[1:] - 1] = True
    nodes = np.pad(corners[kept].astype(np.float32), ((0, 0), (0, 1)))
    return Ragged(nodes, np.add.reduceat(kept, starts[:-1], dtype=np.int32))


def _path_data(
    topology: Topology, nodes: Ragged, rings: NDArray[np.intp], labels: NDArray[np.int32]
) -> dict[int, str]:
    """The text of some rings, in one piece for each run of their labels."""
    spans = np.column_stack([topology.ring_starts[rings], topology.ring_starts[rings + 1]])
    opens = np.diff(labels, prepend=-1) != 0
    # No arc is written more than twice.
    text, ends = np.empty(52 * len(nodes.rows), np.uint8), np.zeros(len(rings) + 1, np.int64)
    hundredths = np.rint(nodes.rows * 100).astype(np.int32)
    PathWriter(text).write(
        hundredths, nodes.starts, topology.turns, spans, opens.view(np.uint8), ends[1:]
    )
    whole, cuts = str(text[: ends[-1]].data, "ascii"), ends[np.append(opens, True)].tolist()
    return {
        label: whole[cuts[at] : cuts[at + 1]] for at, label in enumerate(labels[opens].tolist())
    }
