# build: avx2
# cython: infer_types=True
"""Fitting one line or one cubic Bézier curve to the marks between two knots.

An error is a sum of squared distances, each as a share of its mark's slack. It is infinite if any
mark is further off than that.
"""

import cython
from cython.cimports.huetree.kernels.vector.plane import (
    Point,
    cross,
    distance,
    dot,
    left_of,
    moved,
    point,
    toward,
    unit,
)
from cython.cimports.huetree.kernels.vector.segments import Cubic, Knot, Mark, Picks
from cython.cimports.libc.math import INFINITY

# A line may leave a smooth knot's heading by this many radians, or pixels over its length.
KINK = cython.declare(cython.const[cython.double], 0.03)
SWERVE = cython.declare(cython.const[cython.double], 0.3)
# A curve is fitted to at most this many marks, evenly picked.
MOST_MARKS = cython.declare(cython.const[cython.int], 17)
STEPS = cython.declare(cython.const[cython.int], 2)
# Each step is held back by this share of the marks' weight, as few marks do not fix four numbers.
DAMPING = cython.declare(cython.const[cython.double], 0.0005)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def trust_in(
    mark: cython.pointer[cython.const[Mark]],
    start: cython.pointer[cython.const[Knot]],
    end: cython.pointer[cython.const[Knot]],
) -> cython.double:
    """One over the squared slack, and less beside a corner, which anti-aliasing has rounded."""
    after, before = toward(start.place, mark.place), toward(end.place, mark.place)
    near: cython.double = 1.0
    if dot(after, after) < start.blur:
        near = dot(after, after) / start.blur
    if dot(before, before) < end.blur:
        near = min(near, dot(before, before) / end.blur)
    return (0.15 + 0.85 * near) / mark.slack**2


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def line_error(
    start: cython.pointer[cython.const[Knot]],
    end: cython.pointer[cython.const[Knot]],
    marks: cython.pointer[cython.const[Mark]],
) -> cython.double:
    at: cython.int
    length: cython.double = distance(start.place, end.place)
    heading: Point = unit(toward(start.place, end.place))
    kink: cython.double = KINK + min(SWERVE / (length + 1e-9), 0.1)
    if not start.is_corner and dot(heading, start.leaving) < 1 - kink**2 / 2:
        return INFINITY
    if not end.is_corner and dot(heading, end.arriving) < 1 - kink**2 / 2:
        return INFINITY
    total: cython.double = 0
    for at in range(start.mark, end.mark):
        offset: Point = toward(start.place, marks[at].place)
        beyond: cython.double = max(-dot(offset, heading), dot(offset, heading) - length, 0)
        error = (cross(heading, offset) ** 2 + beyond**2 / 4) * trust_in(marks + at, start, end)
        if error > 1:
            return INFINITY
        total += marks[at].weight * error
    return total


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def cubic_error(
    start: cython.pointer[cython.const[Knot]],
    end: cython.pointer[cython.const[Knot]],
    marks: cython.pointer[cython.const[Mark]],
    budget: cython.double,
    handles: cython.pointer[Point],
) -> cython.double:
    """Set the two `handles` by Gauss-Newton steps on the distances along the curve's normals.

    A handle moves along its knot's heading, and at a corner across it too. The fit is given up
    once its error is unlikely to fall below `budget`.
    """
    picks = cython.declare(Picks)
    system = cython.declare(cython.double[20])
    descent = cython.declare(cython.double[4])
    at: cython.int
    step: cython.int
    row: cython.int
    span: cython.int = end.mark - start.mark
    if span < 1:
        return INFINITY
    count: cython.int = min(span, MOST_MARKS)
    first, last = marks + start.mark, marks + end.mark - 1
    lead: cython.double = distance(start.place, first.place) - first.along
    length: cython.double = lead + last.along + distance(last.place, end.place) + 1e-9
    for at in range(count):
        mark = first + (at if count == span else (2 * at + 1) * span // (2 * count))
        picks.x[at], picks.y[at], picks.slack[at] = mark.place.x, mark.place.y, mark.slack
        picks.weight[at], picks.trust[at] = mark.weight, trust_in(mark, start, end)
        picks.time[at] = (lead + mark.along) / length
    handles[0] = moved(start.place, start.leaving, length / 3)
    handles[1] = moved(end.place, end.arriving, -length / 3)
    total: cython.double = 0
    worst: cython.double = 0
    for step in range(STEPS + 1):
        curve: Cubic = cubic_through(start.place, handles, end.place)
        project(cython.address(picks), count, curve, start[0], end[0])
        worst = total = 0
        for at in range(count):
            worst, total = max(worst, picks.error[at]), total + picks.weight[at] * picks.error[at]
        if step == STEPS:
            break
        weights = normal_equations(cython.address(picks), count, system)
        for row in range(4):
            descent[row] = system[5 * row + 4]
        solve(system, DAMPING * weights)
        gain: cython.double = 0
        for row in range(4):
            gain += descent[row] * system[5 * row + 4]
        if worst <= 1 and gain < 0.2 * total + 0.3:
            break
        if (total - gain * 1.05) * span / count > 1.5 * min(budget, length):
            return INFINITY
        handles[0] = moved(handles[0], start.leaving, system[4])
        handles[0] = moved(handles[0], left_of(start.leaving), system[9])
        handles[1] = moved(handles[1], end.arriving, system[14])
        handles[1] = moved(handles[1], left_of(end.arriving), system[19])
    # Handles that point backwards or overshoot would make hooks and loops between the marks.
    out: cython.double = dot(toward(start.place, handles[0]), start.leaving) / length
    back: cython.double = dot(toward(handles[1], end.place), end.arriving) / length
    if worst > 1 or not (0.05 < out < 0.8 and 0.05 < back < 0.8 and out + back < 1.2):
        return INFINITY
    # Nor may it wander off between two marks.
    last_place, last_time = start.place, 0.0
    for at in range(count + 1):
        place: Point = point(picks.x[at], picks.y[at]) if at < count else end.place
        time: cython.double = picks.time[at] if at < count else 1
        slack: cython.double = picks.slack[at] if at < count else last.slack
        between: Point = advanced(start.place, curve, (last_time + time) / 2)
        middle: Point = moved(place, toward(place, last_place), 0.5)
        if distance(between, middle) > slack + 0.25 * distance(place, last_place):
            return INFINITY
        last_place, last_time = place, time
    return total * span / count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def cubic_through(start: Point, handles: cython.pointer[Point], end: Point) -> Cubic:
    curve = cython.declare(Cubic)
    curve.a = moved(point(0, 0), toward(start, handles[0]), 3)
    curve.b = moved(point(-curve.a.x, -curve.a.y), toward(handles[0], handles[1]), 3)
    curve.c = moved(moved(toward(start, end), curve.a, -1), curve.b, -1)
    return curve


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def advanced(start: Point, curve: Cubic, t: cython.double) -> Point:
    return moved(start, moved(curve.a, moved(curve.b, curve.c, t), t), t)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def speed_at(curve: Cubic, t: cython.double) -> Point:
    return moved(curve.a, moved(curve.b, curve.c, 1.5 * t), 2 * t)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def project(
    picks: cython.pointer[Picks], count: cython.int, curve: Cubic, start: Knot, end: Knot
) -> cython.void:
    """Move each time towards the curve's point nearest its mark, and measure the error there."""
    at: cython.int
    for at in range(count):
        origin: Point = toward(point(picks.x[at], picks.y[at]), start.place)
        t: cython.double = picks.time[at]
        offset, speed = advanced(origin, curve, t), speed_at(curve, t)
        picks.time[at] = min(max(t - dot(offset, speed) / (dot(speed, speed) + 1e-9), 0), 1)
    for at in range(count):
        t = picks.time[at]
        offset = advanced(toward(point(picks.x[at], picks.y[at]), start.place), curve, t)
        normal: Point = left_of(unit(speed_at(curve, t)))
        apart: cython.double = dot(offset, normal) ** 2 + cross(offset, normal) ** 2 / 4
        picks.error[at] = apart * picks.trust[at]
        near, far = 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t)
        picks.slopes[0][at] = near * dot(normal, start.leaving)
        picks.slopes[1][at] = near * dot(normal, left_of(start.leaving)) * start.is_corner
        picks.slopes[2][at] = far * dot(normal, end.arriving)
        picks.slopes[3][at] = far * dot(normal, left_of(end.arriving)) * end.is_corner
        picks.slopes[4][at] = -dot(offset, normal)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def normal_equations(
    picks: cython.pointer[Picks], count: cython.int, system: cython.p_double
) -> cython.double:
    """Fill four rows of five with the least-squares problem of a step. Return its weight."""
    at: cython.int
    row: cython.int
    column: cython.int
    weights: cython.double = 0
    for at in range(20):
        system[at] = 0
    for at in range(count):
        weight = picks.weight[at] * picks.trust[at]
        weights += weight
        for row in range(4):
            for column in range(5):
                system[5 * row + column] += (
                    weight * picks.slopes[row][at] * picks.slopes[column][at]
                )
    return weights


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def solve(system: cython.p_double, damping: cython.double) -> cython.void:
    """Gauss-Jordan elimination of four rows of five, which leaves the answer in the last column."""
    pivot: cython.int
    row: cython.int
    column: cython.int
    for pivot in range(4):
        scale: cython.double = 1 / (system[6 * pivot] + damping)
        for column in range(pivot + 1, 5):
            system[5 * pivot + column] *= scale
            for row in range(4):
                if row != pivot:
                    system[5 * row + column] -= system[5 * row + pivot] * system[5 * pivot + column]
