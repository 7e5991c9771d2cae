# cython: infer_types=True
"""Where along a chain one segment might end and the next begin, and the marks to fit them to.

Straight stretches suggest the knots: a corner where two meet, and smooth ones within each.
"""

import cython
import numpy as np
from cython.cimports.huetree.kernels.vector.plane import (
    Point,
    cross,
    distance,
    dot,
    left_of,
    moved,
    place_of,
    point,
    toward,
)
from cython.cimports.huetree.kernels.vector.segments import Knot, Mark

# A corner's price, with a curve as 1: the least, more for vague sides, and more for jutting out.
CORNER = cython.declare(cython.const[cython.double], 0.5)
VAGUE = cython.declare(cython.const[cython.double], 6.0)
JUT = cython.declare(cython.const[cython.double], 0.2)
# No curve ends at a corner that is blunter than this many radians and juts by under so many slacks.
SHARP = cython.declare(cython.const[cython.double], 0.6)
JUTTING = cython.declare(cython.const[cython.double], 14.0)
# A bend reaches into the line beside it by this share of its first stretch.
RUN_IN = cython.declare(cython.const[cython.double], 0.4)
# A mark of one sample has this much more slack, as no mean has calmed its noise.
LONE = cython.declare(cython.const[cython.double], 0.3)


@cython.final
@cython.cclass
class Knots:
    """Has `room` for so many knots and marks. Unless `curved`, all knots are corners."""

    def __init__(self, room: int, curved: bool) -> None:
        marks: cython.double[::1] = np.empty(room * cython.sizeof(Mark) // 8)
        knots: cython.double[::1] = np.empty(room * cython.sizeof(Knot) // 8)
        self.curved, self.buffers = curved, (marks, knots)
        self.marks = cython.cast(cython.pointer[Mark], cython.address(marks[0]))
        self.knots = cython.cast(cython.pointer[Knot], cython.address(knots[0]))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def place(
        self,
        way: cython.p_const_float,
        lines: cython.p_const_float,
        count: cython.int,
        closed: cython.bint,
        ends: cython.p_const_float,
    ) -> cython.int:
        """Start anew on a chain of `count` stretches, and return its number of samples."""
        at: cython.int
        length: cython.int = 0
        for at in range(count):
            length += cython.cast(cython.int, lines[5 * at + 4])
        self.mark_count = self.knot_count = self.first = 0
        if closed:
            self.suggest(way, length, lines, count, True)
            self.first = self.opening()
            self.last = self.first + self.knot_count
            self.suggest(way, length, lines, count, True)
        else:
            self.add_knot(place_of(ends, 0), heading_of(lines), heading_of(lines), True)
            self.suggest(way, length, lines, count, False)
            self.last = self.knot_count
            heading: Point = heading_of(lines + 5 * (count - 1))
            self.add_knot(place_of(ends + 2, 0), heading, heading, True)
        return length

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def suggest(
        self,
        way: cython.p_const_float,
        length: cython.int,
        lines: cython.p_const_float,
        count: cython.int,
        closed: cython.bint,
    ) -> cython.void:
        """Add the marks and the possible knots of one lap."""
        at: cython.int
        first: cython.int = 0
        for at in range(count):
            line = lines + 5 * at
            before, after = lines + 5 * ((at + count - 1) % count), lines + 5 * ((at + 1) % count)
            size: cython.int = cython.cast(cython.int, line[4])
            heading: Point = heading_of(line)
            has_before: cython.bint = closed or at > 0
            has_after: cython.bint = closed or at < count - 1
            own: cython.p_const_float = way + 3 * first
            if has_before:
                gap = toward(place_of(own, 0), place_of(way, (first + length - 1) % length))
                self.add_corner(before, line, moved(place_of(own, 0), gap, 0.5), own[2])
            # A long stretch may be a line that runs smoothly into a bend, from a little within.
            lead: cython.int = self.run_in(size, before[4]) if has_before else 0
            tail: cython.int = self.run_in(size, after[4]) if has_after else 0
            # The samples at its ends are marks of their own, as a corner may have rounded them.
            trim: cython.int = size >= 4
            low, middle, high = max(lead, trim), (size + 1) // 2, size - max(tail, trim)
            parts: cython.int = 2 if size >= 8 else 1
            # A short stretch may be all that anti-aliasing has left of a tip, or of one side of it.
            turns: cython.bint = dot(heading_of(before), heading_of(after)) < 0.5
            is_tip: cython.bint = has_before and has_after and size <= 4 and turns
            if is_tip and dot(heading, heading_of(after)) > 0.95:
                self.add_corner(before, after, place_of(own, 0), own[2])
            self.add_marks(own, 0, low, 1)
            if lead:
                self.add_on_line(line, own + 3 * lead)
            self.add_marks(own, low, middle, parts)
            if is_tip:
                self.add_corner(before, after, place_of(line, 0), own[2])
            smooth = self.knots + self.knot_count
            if self.curved:
                self.add_knot(place_of(line, 0), heading, heading, False)
            self.add_marks(own, middle, high, parts)
            if self.curved and size >= 8:
                # In a bend, the middle of a stretch lies outside its mean.
                inner = self.marks + smooth.mark - 1
                smooth.place = moved(inner.place, toward(inner.place, inner[1].place), 0.5)
            if tail:
                self.add_on_line(line, own + 3 * high)
            self.add_marks(own, high, size, 1)
            if is_tip and dot(heading, heading_of(before)) > 0.95:
                self.add_corner(before, after, place_of(own, size - 1), own[2])
            first += size

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_knot(
        self, place: Point, arriving: Point, leaving: Point, is_corner: cython.bint
    ) -> cython.void:
        knot = self.knots + self.knot_count
        knot.place, knot.arriving, knot.leaving = place, arriving, leaving
        knot.is_corner, knot.is_slight, knot.mark = is_corner, False, self.mark_count
        knot.price, knot.blur = 0, is_corner
        self.knot_count += 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_corner(
        self,
        one: cython.p_const_float,
        other: cython.p_const_float,
        near: Point,
        slack: cython.double,
    ) -> cython.void:
        """It costs the more, the shorter and the vaguer its sides, and the further it juts out."""
        knot = self.knots + self.knot_count
        self.add_knot(meeting(one, other, near), heading_of(one), heading_of(other), True)
        side: cython.double = min(one[4], other[4])
        bend: cython.double = distance(knot.arriving, knot.leaving)
        if side >= 6:
            # A tip is rounded further back than a right angle. The end of a stroke is no tip.
            cosine: cython.double = dot(knot.arriving, knot.leaving)
            knot.blur += 12 * max(-cosine, 0) * (1 - cosine**2)
        knot.is_slight = bend < SHARP and bend * side < JUTTING * slack
        knot.price = (
            min(CORNER + VAGUE * slack**2 / side, 1) + JUT * distance(near, knot.place) ** 2
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def run_in(self, size: cython.int, neighbour: cython.double) -> cython.int:
        """How many of a stretch's samples the bend beside it may have, or 0 if it is no line."""
        if not self.curved or size < max(1.5 * neighbour, 8):
            return 0
        return cython.cast(cython.int, min(RUN_IN * neighbour + 0.9, size / 4.0))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_on_line(self, line: cython.p_const_float, sample: cython.p_const_float) -> cython.void:
        """Add a smooth knot on the line, between a sample and the one before."""
        heading: Point = heading_of(line)
        near = moved(place_of(sample, 0), toward(place_of(sample, 0), place_of(sample, -1)), 0.5)
        place: Point = moved(
            place_of(line, 0), heading, dot(toward(place_of(line, 0), near), heading)
        )
        self.add_knot(place, heading, heading, False)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_marks(
        self, way: cython.p_const_float, first: cython.int, end: cython.int, parts: cython.int
    ) -> cython.void:
        part: cython.int
        at: cython.int
        for part in range(min(parts, end - first)):
            low, high = (
                first + (end - first) * part // parts,
                first + (end - first) * (part + 1) // parts,
            )
            mark = self.marks + self.mark_count
            mark.place, mark.weight, mark.slack = point(0, 0), high - low, 0
            for at in range(low, high):
                mark.place = moved(mark.place, place_of(way, at), 1 / mark.weight)
                mark.slack += way[3 * at + 2] / mark.weight
            mark.slack *= 1 + LONE / mark.weight
            mark.along = 0
            if self.mark_count:
                mark.along = (mark - 1).along + distance((mark - 1).place, mark.place)
            self.mark_count += 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def opening(self) -> cython.int:
        """The knot that a loop most surely has: a sharp corner between long sides, if any."""
        at: cython.int
        best: cython.int = 0
        most: cython.double = -1
        for at in range(self.knot_count):
            knot = self.knots + at
            before = self.marks[(knot.mark + self.mark_count - 2) % self.mark_count].weight
            after = self.marks[(knot.mark + 1) % self.mark_count].weight
            score: cython.double = 0.5 - 0.3 / max(before, after)
            if knot.is_corner:
                score = 0.7 - dot(knot.arriving, knot.leaving) - 2 * (knot.price - CORNER)
            if score > most:
                best, most = at, score
        return best


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def heading_of(line: cython.p_const_float) -> Point:
    return point(line[2], line[3])


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def meeting(one: cython.p_const_float, other: cython.p_const_float, near: Point) -> Point:
    """Where two lines meet, drawn a little towards `near` so that parallel lines meet too."""
    m, n = left_of(heading_of(one)), left_of(heading_of(other))
    u, v = dot(toward(near, place_of(one, 0)), m), dot(toward(near, place_of(other, 0)), n)
    pull: Point = moved(moved(point(0, 0), m, u), n, v)
    xs: Point = point(m.x**2 + n.x**2 + 0.02, m.x * m.y + n.x * n.y)
    ys: Point = point(xs.y, m.y**2 + n.y**2 + 0.02)
    step: Point = point(cross(pull, ys) / cross(xs, ys), cross(xs, pull) / cross(xs, ys))
    # The two sides of a stroke meet far beyond its end, if at all.
    return moved(near, step, 1) if dot(step, step) < 1.8**2 else near
