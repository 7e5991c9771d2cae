# cython: infer_types=True
"""The cheapest run of lines and curves along a chain, by dynamic programming over its knots."""

import cython
import numpy as np
from cython.cimports.huetree.kernels.vector.knots import Knots
from cython.cimports.huetree.kernels.vector.plane import Point, distance, moved, toward, unit
from cython.cimports.huetree.kernels.vector.segments import Knot, Mark, cubic_error, line_error
from cython.cimports.libc.math import INFINITY

# Prices, with a curve as 1: a line, a sample that strays as far as it may, and a line that fails.
LINE = cython.declare(cython.const[cython.double], 0.5)
ERROR = cython.declare(cython.const[cython.double], 0.5)
MISFIT = cython.declare(cython.const[cython.double], 8.0)
# A curve is not tried if it could save less than this.
MARGIN = cython.declare(cython.const[cython.double], 0.25)
# A segment passes at most this many possible knots, which keeps the time linear.
WINDOW = cython.declare(cython.const[cython.int], 160)


@cython.final
@cython.cclass
class Splines:
    """Works on chains of up to `longest` stretches. Unless `curved`, it makes polygons."""

    curved: cython.bint
    chain: Knots
    marks: cython.pointer[Mark]
    knots: cython.pointer[Knot]
    # For each knot: the cheapest way to it, its last segment, and the furthest start that fitted.
    costs: cython.double[::1]
    previous: cython.int[::1]
    is_curve: cython.uchar[::1]
    furthest: cython.int[::1]

    def __init__(self, longest: int, curved: bool) -> None:
        room = 12 * longest + 2  # two laps of a loop, with up to six knots or marks a stretch
        self.curved, self.chain = curved, Knots(room, curved)
        self.marks, self.knots = self.chain.marks, self.chain.knots
        self.costs, self.is_curve = np.empty(room), np.empty(room, np.uint8)
        self.previous, self.furthest = np.empty((2, room), np.int32)

    def fit(
        self,
        samples: cython.const[cython.float][:, ::1],
        closed: cython.const[cython.uchar][::1],
        ends: cython.const[cython.float][:, :, ::1],
        lines: cython.const[cython.float][:, ::1],
        line_counts: cython.const[cython.int][::1],
        nodes: cython.float[:, ::1],
        counts: cython.int[::1],
    ) -> int:
        """Fill `nodes` with x, y and 1 for a handle, and `counts` by chain. Return their sum."""
        at: cython.Py_ssize_t
        filled: cython.Py_ssize_t = 0
        way: cython.p_const_float = cython.address(samples[0, 0])
        line: cython.p_const_float = cython.address(lines[0, 0])
        with cython.nogil:
            for at in range(closed.shape[0]):
                own_ends: cython.p_const_float = cython.address(ends[at, 0, 0])
                way += 3 * self.chain.place(way, line, line_counts[at], closed[at], own_ends)
                line += 5 * line_counts[at]
                first, last = self.chain.first, self.chain.last
                self.choose(first, last)
                counts[at] = self.write(first, last, closed[at], cython.address(nodes[filled, 0]))
                filled += counts[at]
        return int(filled)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def choose(self, first: cython.int, last: cython.int) -> cython.void:
        handles = cython.declare(Point[2])
        start: cython.int
        end: cython.int
        self.costs[first], self.furthest[first] = 0, first
        for end in range(first + 1, last + 1):
            knot = self.knots + end
            # A line from the knot before is always there to fall back on.
            least: cython.double = self.costs[end - 1] + MISFIT
            self.previous[end], self.is_curve[end] = end - 1, False
            # What did not reach the last few knots from much further back will not reach this one.
            reach: cython.int = end - 1
            for start in range(max(end - 5, first), end):
                reach = min(reach, self.furthest[start])
            self.furthest[end] = end - 1
            for start in range(max(reach - 3, end - WINDOW, first), end):
                cost: cython.double = self.costs[start] + LINE
                if cost >= least:
                    continue
                origin = self.knots + start
                if end - start > 2 and distance(origin.place, knot.place) < 1e-3:
                    continue  # a loop needs two segments
                cost += ERROR * line_error(origin, knot, self.marks)
                if cost < least:
                    least, self.previous[end], self.is_curve[end] = cost, start, False
                budget: cython.double = (least - self.costs[start] - 1 - MARGIN) / ERROR
                if self.curved and budget > 0 and not (origin.is_slight or knot.is_slight):
                    error: cython.double = cubic_error(origin, knot, self.marks, budget, handles)
                    bent: cython.double = self.costs[start] + 1 + ERROR * error
                    if bent < least:
                        least, self.previous[end], self.is_curve[end] = bent, start, True
                    cost = min(cost, bent)
                if cost < INFINITY:
                    self.furthest[end] = min(self.furthest[end], start)
            self.costs[end] = least + knot.price

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def write(
        self, first: cython.int, last: cython.int, closed: cython.bint, nodes: cython.p_float
    ) -> cython.int:
        """Write the chosen nodes, and return how many. A curve takes up a line's exact heading."""
        handles = cython.declare(Point[2])
        count: cython.int = 1
        end: cython.int = last
        following = self.furthest  # no longer needed, so it links the knots forwards
        while end != first:
            count += 3 if self.is_curve[end] else 1
            following[self.previous[end]], end = end, self.previous[end]
        put(nodes, self.knots[first].place, 0)
        while end != last:
            start, end = end, following[end]
            if self.is_curve[end]:
                cubic_error(self.knots + start, self.knots + end, self.marks, INFINITY, handles)
                before: cython.int = last if closed and start == first else start
                if not self.knots[start].is_corner and not self.is_curve[before]:
                    handles[0] = in_line(
                        self.knots + self.previous[before], self.knots + start, handles[0]
                    )
                after: cython.int = following[first if end == last else end]
                if not self.knots[end].is_corner and not self.is_curve[after]:
                    handles[1] = in_line(self.knots + after, self.knots + end, handles[1])
                put(nodes + 3, handles[0], 1)
                put(nodes + 6, handles[1], 1)
                nodes += 6
            nodes += 3
            put(nodes, self.knots[end].place, 0)
        return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def put(node: cython.p_float, place: Point, is_handle: cython.int) -> cython.void:
    node[0], node[1], node[2] = place.x, place.y, is_handle


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def in_line(far: cython.pointer[Knot], knot: cython.pointer[Knot], handle: Point) -> Point:
    return moved(knot.place, unit(toward(far.place, knot.place)), distance(knot.place, handle))
