"""Stacked shapes: each reaches under those painted after it, so no ground shows between them.

Printers call this trapping.
"""

import numpy as np
from numpy.typing import NDArray

from huetree.kernels.vector import layers
from huetree.vector.chains import Chains, Ragged, starts_of
from huetree.vector.topology import Topology

# How far a shape reaches under the next: in pixels, and as a share of the picture, which is shown
# smaller the larger it is.
LEAST_OVERLAP, MOST_OVERLAP, OVERLAP_SHARE = 1.5, 4.0, 1 / 500


def stacking_order(topology: Topology, visible: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Each label's rank, or -1. Those whose shells enclose the most come first."""
    x, y = topology.corners.T
    swept = np.append(x[:-1] * np.diff(y), np.int64(0))
    swept[topology.arc_starts[1:] - 1] = 0
    arcs = np.add.reduceat(swept, topology.arc_starts[:-1])
    signed = np.concatenate([arcs, -arcs[::-1]])[topology.turns]
    enclosed = np.add.reduceat(signed, topology.ring_starts[:-1]).clip(0)
    totals = np.bincount(topology.labels[topology.ring_areas], enclosed, len(visible))
    ranks = np.argsort(np.argsort(-totals, kind="stable")).astype(np.int32)
    return np.where(visible, ranks, np.int32(-1))


def needless_rings(topology: Topology, ranks: NDArray[np.int32]) -> NDArray[np.bool_]:
    """The holes that later colours paint over, and the areas that are then painted already."""
    rings = topology.ring_areas
    order = np.argsort(rings, kind="stable").astype(np.int32)
    scratch, needless = np.empty((2, len(rings) + 1), np.int32), np.zeros(len(rings), np.uint8)
    layers.find_needless(
        topology.sides,
        topology.turns,
        topology.ring_starts,
        rings,
        order,
        order[np.diff(rings[order], prepend=-1) > 0],
        ranks[topology.labels],
        scratch,
        needless,
    )
    return needless.view(bool)


def tucked(
    topology: Topology,
    arcs: Chains,
    nodes: Ragged,
    labels: NDArray[np.int32],
    ranks: NDArray[np.int32],
    drawn: NDArray[np.bool_],
) -> tuple[Topology, Chains | None]:
    """Replace each run of arcs along later colours, in the `drawn` rings, by a chain beneath them.

    It follows the `nodes` that were fitted to the arcs.
    The rings that come back number those chains after the arcs.
    """
    lengths = np.diff(topology.ring_starts)
    rings = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    area_ranks = np.append(ranks[topology.labels], np.int32(-1))
    own = area_ranks[topology.ring_areas][rings]
    beside = np.concatenate([topology.sides[:, 1], topology.sides[::-1, 0]])[topology.turns]
    hidden = (area_ranks[beside] > own) & drawn[rings]
    if not hidden.any():
        return topology, None

    # Turn each ring to start on an arc that shows, so that no run goes over its end.
    firsts = topology.ring_starts[:-1]
    places = np.arange(len(rings), dtype=np.int32) - firsts[rings]
    shown = np.minimum.reduceat(np.where(hidden, lengths[rings], places), firsts)
    order = firsts[rings] + (places + shown[rings]) % lengths[rings]
    turns, hidden = topology.turns[order], hidden[order]
    opens = hidden & ((places == 0) | ~np.roll(hidden, 1))

    arcs = arcs._replace(samples=arcs.samples.copy())
    layers.retrace(nodes.rows, nodes.starts, arcs.starts, arcs.samples)
    chains = _strung(arcs, turns[hidden], opens[hidden], (shown == lengths)[rings[opens]])
    depth = np.clip(OVERLAP_SHARE * max(labels.shape), LEAST_OVERLAP, MOST_OVERLAP)
    samples = np.empty_like(chains.samples)
    layers.tuck_under(
        chains.samples, chains.starts, chains.closed, own[opens], labels, ranks, depth, samples
    )
    turns[opens] = len(arcs.closed) + np.arange(len(chains.closed))
    kept = opens | ~hidden
    ring_starts = starts_of(np.add.reduceat(kept, firsts, dtype=np.int32))
    return (
        topology._replace(turns=turns[kept], ring_starts=ring_starts),
        chains._replace(samples=samples),
    )


def _strung(
    arcs: Chains, turns: NDArray[np.int32], opens: NDArray[np.bool_], closed: NDArray[np.bool_]
) -> Chains:
    """The arcs of `turns` one after another, with a new chain from each that `opens` one."""
    numbers, is_back = np.maximum(turns, ~turns), turns < 0
    counts = np.diff(arcs.starts)[numbers]
    starts, firsts = starts_of(counts), arcs.starts[numbers] + is_back * (counts - 1)
    steps = np.where(is_back, np.int32(-1), np.int32(1))
    picks = np.repeat(firsts - steps * starts[:-1], counts)
    picks += np.repeat(steps, counts) * np.arange(starts[-1], dtype=np.int32)
    heads = arcs.ends[numbers, is_back.view(np.uint8)][opens]
    tails = arcs.ends[numbers, (~is_back).view(np.uint8)][np.roll(opens, -1)]
    return Chains(
        arcs.samples.take(picks, axis=0),
        starts[np.append(opens, True)],
        closed.view(np.uint8),
        np.stack([heads, tails], axis=1),
    )
