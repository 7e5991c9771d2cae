# cython: infer_types=True
"""Stacking areas in the order of their ranks: what can be left out, and what reaches beneath."""

import cython
from cython.cimports.huetree.kernels.core.disjoint_sets import first_of, join
from cython.cimports.huetree.kernels.vector.plane import (
    Point,
    distance,
    left_of,
    moved,
    place_of,
    toward,
    unit,
)
from cython.cimports.libc.math import floor


def find_needless(
    sides: cython.const[cython.int][:, ::1],
    turns: cython.const[cython.int][::1],
    ring_starts: cython.const[cython.int][::1],
    ring_areas: cython.const[cython.int][::1],
    order: cython.const[cython.int][::1],
    shells: cython.const[cython.int][::1],
    ranks: cython.const[cython.int][::1],
    scratch: cython.int[:, ::1],
    needless: cython.uchar[::1],
) -> None:
    """Mark each hole that later areas paint over, and each area that a hole so filled has painted.

    `order` sorts the rings by area, and `shells` has each area's first. Rank -1 is never painted.
    `scratch` has two rows, with room for the rings and one more: the hole that the picture is.
    """
    at: cython.int
    ring: cython.int
    turn: cython.int
    outside: cython.int = ring_areas.shape[0]
    # Rings that touch form a nest: one hole, and the shells that fill it.
    nests: cython.p_int = cython.address(scratch[0, 0])
    lowest: cython.p_int = cython.address(scratch[1, 0])
    with cython.nogil:
        for ring in range(outside + 1):
            nests[ring], lowest[ring] = ring, 1 << 30
        for ring in range(outside):
            for turn in range(ring_starts[ring], ring_starts[ring + 1]):
                arc: cython.int = turns[turn]
                beside: cython.int = sides[arc, 1] if arc >= 0 else sides[~arc, 0]
                # The area round a hole starts before all that lie in it.
                if beside < 0:
                    join(nests, ring, outside)
                elif beside > ring_areas[ring]:
                    join(nests, ring, shells[beside])
        for at in range(outside - 1, -1, -1):
            ring = order[at]
            area: cython.int = ring_areas[ring]
            nest: cython.int = first_of(nests, shells[area])
            lowest[nest] = min(lowest[nest], ranks[area])
            if ring != shells[area]:
                lowest[nest] = min(lowest[nest], lowest[first_of(nests, ring)])
        for ring in range(outside):
            if ring != shells[ring_areas[ring]]:
                needless[ring] = lowest[first_of(nests, ring)] >= ranks[ring_areas[ring]]
        # From here on, `lowest` is the latest rank that has painted the whole of a nest.
        for ring in range(outside + 1):
            lowest[ring] = -1
        for at in range(outside):
            ring = order[at]
            area = ring_areas[ring]
            if ring != shells[area]:
                under: cython.int = lowest[first_of(nests, shells[area])]
                lowest[first_of(nests, ring)] = ranks[area] if needless[ring] else under
        for ring in range(outside):
            area = ring_areas[ring]
            if ring == shells[area]:
                needless[ring] = lowest[first_of(nests, ring)] == ranks[area]


def retrace(
    nodes: cython.const[cython.float][:, ::1],
    node_starts: cython.const[cython.int][::1],
    starts: cython.const[cython.int][::1],
    samples: cython.float[:, ::1],
) -> None:
    """Spread each chain's samples evenly along the lines and curves that were fitted to them."""
    chain: cython.Py_ssize_t
    with cython.nogil:
        for chain in range(starts.shape[0] - 1):
            first: cython.p_const_float = cython.address(nodes[node_starts[chain], 0])
            last: cython.p_const_float = cython.address(nodes[node_starts[chain + 1] - 1, 0])
            node, total = first, 0.0
            while node != last:
                total += length_of(node)
                node += 9 if node[5] else 3
            at, end = starts[chain], starts[chain + 1]
            spacing: cython.double = total / (end - at)
            node, along = first, spacing / 2
            while node != last:
                length: cython.double = length_of(node)
                while along < length and at < end:
                    place: Point = point_at(node, along / length)
                    samples[at, 0], samples[at, 1] = place.x, place.y
                    at, along = at + 1, along + spacing
                along -= length
                node += 9 if node[5] else 3


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def length_of(node: cython.p_const_float) -> cython.double:
    """Of the segment from `node`. A curve's is about midway between its chord's and its hull's."""
    step: cython.int
    hull: cython.double = 0
    for step in range(3 if node[5] else 1):
        hull += distance(place_of(node, step), place_of(node, step + 1))
    return (hull + distance(place_of(node, 0), place_of(node, 3 if node[5] else 1))) / 2 + 1e-6


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def point_at(node: cython.p_const_float, t: cython.double) -> Point:
    start: Point = place_of(node, 0)
    if not node[5]:
        return moved(start, toward(start, place_of(node, 1)), t)
    place: Point = moved(start, toward(start, place_of(node, 1)), 3 * t * (1 - t) ** 2)
    place = moved(place, toward(start, place_of(node, 2)), 3 * t * t * (1 - t))
    return moved(place, toward(start, place_of(node, 3)), t**3)


def tuck_under(
    samples: cython.const[cython.float][:, ::1],
    starts: cython.const[cython.int][::1],
    closed: cython.const[cython.uchar][::1],
    chain_ranks: cython.const[cython.int][::1],
    labels: cython.const[cython.int][:, ::1],
    ranks: cython.const[cython.int][::1],
    deepest: cython.double,
    tucked: cython.float[:, ::1],
) -> None:
    """Move each chain to its left, under the labels that rank later, by up to half of the room.

    Any line down there is as good as another, so the slack grows with the depth.
    """
    chain: cython.Py_ssize_t
    at: cython.int
    with cython.nogil:
        for chain in range(closed.shape[0]):
            way: cython.p_const_float = cython.address(samples[starts[chain], 0])
            out: cython.p_float = cython.address(tucked[starts[chain], 0])
            count: cython.int = starts[chain + 1] - starts[chain]
            depth: cython.double = deepest if closed[chain] else 0
            for at in range(count):
                before = (at + 2 * count - 2) % count if closed[chain] else max(at - 2, 0)
                after = (at + 2) % count if closed[chain] else min(at + 2, count - 1)
                normal: Point = left_of(unit(toward(place_of(way, before), place_of(way, after))))
                most: cython.double = 2 * min(depth + 0.7, deepest)
                room: cython.double = 0.5
                while room < most and is_hidden(
                    labels, ranks, chain_ranks[chain], place_of(way, at), normal, room + 0.5
                ):
                    room += 1
                depth = min(room, most) / 2
                out[3 * at], out[3 * at + 1], out[3 * at + 2] = normal.x, normal.y, depth
            depth = deepest if closed[chain] else 0
            for at in range(count - 1, -1, -1):
                depth = min(depth + 0.7, out[3 * at + 2])
                out[3 * at] = way[3 * at] + depth * out[3 * at]
                out[3 * at + 1] = way[3 * at + 1] + depth * out[3 * at + 1]
                # Beside its ends a fit takes liberties, which would open a gap here.
                is_end: cython.bint = not closed[chain] and min(at, count - 1 - at) < 2
                out[3 * at + 2] = 0.03 + (0.2 if is_end else 0.4) * depth


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_hidden(
    labels: cython.const[cython.int][:, ::1],
    ranks: cython.const[cython.int][::1],
    rank: cython.int,
    place: Point,
    normal: Point,
    depth: cython.double,
) -> cython.bint:
    """Whether later ranks cover a fan of three points at that depth."""
    side: cython.int
    for side in range(-1, 2):
        probe: Point = moved(moved(place, normal, depth), left_of(normal), 0.4 * side * depth)
        x: cython.int = min(max(cython.cast(cython.int, floor(probe.x)), 0), labels.shape[1] - 1)
        y: cython.int = min(max(cython.cast(cython.int, floor(probe.y)), 0), labels.shape[0] - 1)
        if ranks[labels[y, x]] <= rank:
            return False
    return True
