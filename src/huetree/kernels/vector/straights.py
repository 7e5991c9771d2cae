# cython: infer_types=True
"""Cutting a chain of samples into straight stretches, by segmented least squares."""

import cython
import numpy as np
from cython.cimports.huetree.kernels.vector.plane import Point, dot, place_of, point, toward, unit
from cython.cimports.libc.math import INFINITY, sqrt

# The price of a stretch, in squared errors of a sample that strays as far as it may.
PRICE = cython.declare(cython.const[cython.double], 1.5)
# A stretch is not tried if it could save less than this.
MARGIN = cython.declare(cython.const[cython.double], 0.05)
# This bounds the work for each sample. Longer lines are joined again when curves are fitted.
LONGEST = cython.declare(cython.const[cython.int], 96)
# From this length, the first and last samples do not count: anti-aliasing rounds a corner there.
TRIMMED = cython.declare(cython.const[cython.int], 6)


@cython.final
@cython.cclass
class Straights:
    """Works on chains of up to `longest` samples."""

    # Running sums of weight, x, y, xx, xy and yy, from the chain's first sample.
    sums: cython.double[:, ::1]
    costs: cython.double[::1]
    previous: cython.int[::1]
    # The weight, mean and covariance of the stretch at hand.
    weight: cython.double
    mean: Point
    xx: cython.double
    xy: cython.double
    yy: cython.double

    def __init__(self, longest: int) -> None:
        self.sums = np.zeros((longest + 1, 6))
        self.costs, self.previous = np.zeros(longest + 1), np.zeros(longest + 1, np.int32)

    def cut(
        self,
        samples: cython.const[cython.float][:, ::1],
        starts: cython.const[cython.int][::1],
        closed: cython.const[cython.uchar][::1],
        lines: cython.float[:, ::1],
        counts: cython.int[::1],
    ) -> int:
        """Fill `counts` with each chain's number of stretches, and return the sum.

        A row of `lines` is a stretch's mean, its direction and its number of samples.
        """
        chain: cython.Py_ssize_t
        filled: cython.Py_ssize_t = 0
        with cython.nogil:
            for chain in range(closed.shape[0]):
                way: cython.p_const_float = cython.address(samples[starts[chain], 0])
                count: cython.int = starts[chain + 1] - starts[chain]
                self.add_up(way, count)
                self.choose(way, count, min(count // 3, LONGEST) if closed[chain] else LONGEST)
                end: cython.int = count
                counts[chain] = 0
                while end:
                    end = self.previous[end]
                    counts[chain] += 1
                filled += counts[chain]
                row: cython.Py_ssize_t = filled
                end = count
                while end:
                    row -= 1
                    self.describe(way, count, closed[chain], end, cython.address(lines[row, 0]))
                    end = self.previous[end]
        return int(filled)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_up(self, way: cython.p_const_float, count: cython.int) -> cython.void:
        at: cython.int
        for at in range(count):
            x: cython.double = way[3 * at] - way[0]
            y: cython.double = way[3 * at + 1] - way[1]
            weight: cython.double = 1 / way[3 * at + 2] ** 2
            old, new = cython.address(self.sums[at, 0]), cython.address(self.sums[at + 1, 0])
            new[0], new[1], new[2] = old[0] + weight, old[1] + weight * x, old[2] + weight * y
            new[3], new[4] = old[3] + weight * x * x, old[4] + weight * x * y
            new[5] = old[5] + weight * y * y

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def error_of(self, first: cython.int, end: cython.int) -> cython.double:
        """The weighted squared distance of a stretch's samples from their best line."""
        trim: cython.int = end - first >= TRIMMED
        old = cython.address(self.sums[first + trim, 0])
        new = cython.address(self.sums[end - trim, 0])
        x, y, self.weight = new[1] - old[1], new[2] - old[2], new[0] - old[0]
        self.mean = point(x / self.weight, y / self.weight)
        self.xx, self.yy = new[3] - old[3] - x * self.mean.x, new[5] - old[5] - y * self.mean.y
        self.xy = new[4] - old[4] - x * self.mean.y
        return (self.xx + self.yy) / 2 - sqrt((self.xx - self.yy) ** 2 / 4 + self.xy**2)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def choose(self, way: cython.p_const_float, count: cython.int, most: cython.int) -> cython.void:
        end: cython.int
        first: cython.int
        costs: cython.p_double = cython.address(self.costs[0])
        for end in range(1, count + 1):
            # The last stretch, one sample longer, is hard to beat, and so rules out most others.
            best: cython.int = max(self.previous[end - 1], end - most)
            least: cython.double = costs[best] + self.cost_of(way, best, end)
            # A stretch costs at least as much as one that it contains.
            floor: cython.double = PRICE
            for first in range(end - 1, max(end - most, 0) - 1, -1):
                if costs[first] + floor < least - MARGIN:
                    floor = self.cost_of(way, first, end)
                    if costs[first] + floor < least:
                        best, least = first, costs[first] + floor
                    elif costs[first] + floor > least + 2 * PRICE:
                        break
            costs[end], self.previous[end] = least, best

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def cost_of(
        self, way: cython.p_const_float, first: cython.int, end: cython.int
    ) -> cython.double:
        # A straight staircase advances by √½ a crack. One that does not has turned back.
        span: Point = toward(place_of(way, first), place_of(way, end - 1))
        if end - first > 1 and dot(span, span) < 0.4 * (end - first - 1.8) ** 2:
            return INFINITY
        cost: cython.double = PRICE + self.error_of(first, end)
        if end - first >= TRIMMED:
            cost += 0.25 * (self.stray(way, first) + self.stray(way, end - 1))
        return cost

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def stray(self, way: cython.p_const_float, at: cython.int) -> cython.double:
        """The weighted squared distance of a sample from the line at hand, if that fits well."""
        x: cython.double = way[3 * at] - way[0] - self.mean.x
        y: cython.double = way[3 * at + 1] - way[1] - self.mean.y
        spread: cython.double = x * x * self.yy - 2 * x * y * self.xy + y * y * self.xx
        return (self.sums[at + 1, 0] - self.sums[at, 0]) * spread / (self.xx + self.yy + 1e-9)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def describe(
        self,
        way: cython.p_const_float,
        count: cython.int,
        closed: cython.bint,
        end: cython.int,
        line: cython.p_float,
    ) -> cython.void:
        first: cython.int = self.previous[end]
        error: cython.double = self.error_of(first, end)
        heading: Point = toward(place_of(way, first), place_of(way, end - 1))
        if end - first == 1:
            before = (first + count - 1) % count if closed else max(first - 1, 0)
            after = end % count if closed else min(end, count - 1)
            heading = toward(place_of(way, before), place_of(way, after))
        else:
            # The covariance less its least eigenvalue maps any direction onto the line's.
            heading = point(
                (self.xx - error) * heading.x + self.xy * heading.y,
                self.xy * heading.x + (self.yy - error) * heading.y,
            )
        heading = unit(heading)
        line[0], line[1] = way[0] + self.mean.x, way[1] + self.mean.y
        line[2], line[3], line[4] = heading.x, heading.y, end - first
