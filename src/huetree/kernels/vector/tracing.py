"""Tracing the areas of labels as polygons that fit together exactly.

A border runs along the cracks between pixels. Between two junctions it is an arc, which is
straightened as far as leaves every pixel's centre on its own side. So arcs cannot cross. Both
neighbours straighten an arc from the same end, and thus share its every vertex.

`labels` has a frame of -1. Negative labels are not traced.
Vertices are in half pixels, without the frame.
"""

import cython
import numpy as np

# Lengths are in tenths of a pixel. A line passes within this of the middle of each crack.
LEEWAY = cython.declare(cython.const[cython.int], 4)
# A corner between two straight runs of this length is meant to be one, and stays.
SHARP = cython.declare(cython.const[cython.int], 3)
TRIES = cython.declare(cython.const[cython.int], 4)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_sharp(
    arc: cython.p_const_int, at: cython.Py_ssize_t, last: cython.Py_ssize_t
) -> cython.bint:
    if at < SHARP or at + SHARP > last:
        return False
    here: cython.p_const_int = arc + 2 * at
    before: cython.p_const_int = here - 2 * SHARP
    after: cython.p_const_int = here + 2 * SHARP
    return (
        abs(
            (here[0] - before[0]) * (after[1] - here[1])
            - (here[1] - before[1]) * (after[0] - here[0])
        )
        == SHARP * SHARP
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def bends(arc: cython.p_const_int, at: cython.Py_ssize_t, last: cython.Py_ssize_t) -> cython.bint:
    return 0 < at < last and abs(arc[2 * at + 2] - arc[2 * at - 2]) == 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def farthest_in_sight(
    arc: cython.p_const_int,
    start: cython.Py_ssize_t,
    before: cython.Py_ssize_t,
    last: cython.Py_ssize_t,
) -> cython.Py_ssize_t:
    """The last vertex before `before`, on an arc of `last` cracks, in sight from `start`.

    Even places are corners, and odd ones the middles of cracks. A vertex is the end, a sharp
    corner, or a middle beside a bend. The directions that pass all cracks so far lie between a low
    and a high one.
    """
    crack: cython.Py_ssize_t
    x: cython.longlong = 5 * (arc[start // 2 * 2] + arc[(start + 1) // 2 * 2])
    y: cython.longlong = 5 * (arc[start // 2 * 2 + 1] + arc[(start + 1) // 2 * 2 + 1])
    low_x: cython.longlong = 0
    low_y: cython.longlong = 0
    high_x: cython.longlong = 0
    high_y: cython.longlong = 0
    best: cython.Py_ssize_t = start + 1
    for crack in range((start + 1) // 2, min(last, before // 2)):
        if 2 * crack > start and is_sharp(arc, crack, last):
            break
        along_x: cython.longlong = arc[2 * crack + 2] - arc[2 * crack]
        along_y: cython.longlong = arc[2 * crack + 3] - arc[2 * crack + 1]
        to_x: cython.longlong = 10 * arc[2 * crack] + 5 * along_x - x
        to_y: cython.longlong = 10 * arc[2 * crack + 1] + 5 * along_y - y
        if to_x * along_x + to_y * along_y <= 0:
            break
        beside_bend: cython.bint = bends(arc, crack, last) or bends(arc, crack + 1, last)
        if beside_bend and low_x * to_y >= low_y * to_x and to_x * high_y >= to_y * high_x:
            best = 2 * crack + 1
        side_x: cython.longlong = -LEEWAY * along_y
        side_y: cython.longlong = LEEWAY * along_x
        if low_x * (to_y - side_y) >= low_y * (to_x - side_x):
            low_x, low_y = to_x - side_x, to_y - side_y
        if (to_x + side_x) * high_y >= (to_y + side_y) * high_x:
            high_x, high_y = to_x + side_x, to_y + side_y
        if low_x * high_y < low_y * high_x:
            break
        to_x, to_y = to_x + 5 * along_x, to_y + 5 * along_y
        is_stop: cython.bint = crack + 1 == last or is_sharp(arc, crack + 1, last)
        if is_stop and low_x * to_y >= low_y * to_x and to_x * high_y >= to_y * high_x:
            best = 2 * crack + 2
    return best


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def next_vertex(
    arc: cython.p_const_int, start: cython.Py_ssize_t, last: cython.Py_ssize_t
) -> cython.Py_ssize_t:
    """Of the last few vertices in sight, the one that sees farthest itself."""
    best: cython.Py_ssize_t = farthest_in_sight(arc, start, 2 * last, last)
    tried: cython.Py_ssize_t = best
    farthest: cython.Py_ssize_t = 0
    for _ in range(TRIES if best % 2 else 0):
        seen: cython.Py_ssize_t = farthest_in_sight(arc, tried, 2 * last, last)
        if seen > farthest:
            best, farthest = tried, seen
        tried = farthest_in_sight(arc, start, tried, last)
    return best


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def reverse(pairs: cython.p_int, count: cython.Py_ssize_t) -> cython.void:
    at: cython.Py_ssize_t
    for at in range(count // 2):
        one, other = pairs + 2 * at, pairs + 2 * (count - 1 - at)
        one[0], one[1], other[0], other[1] = other[0], other[1], one[0], one[1]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def straighten(
    arc: cython.p_int, cracks: cython.Py_ssize_t, backward: cython.bint, out: cython.p_int
) -> cython.Py_ssize_t:
    """Write the vertices of an arc, both ends among them, and return how many lines they make."""
    lines: cython.Py_ssize_t = 0
    place: cython.Py_ssize_t = 0
    if backward:
        reverse(arc, cracks + 1)
    while True:
        out[2 * lines] = arc[place // 2 * 2] + arc[(place + 1) // 2 * 2] - 2
        out[2 * lines + 1] = arc[place // 2 * 2 + 1] + arc[(place + 1) // 2 * 2 + 1] - 2
        if place == 2 * cracks:
            break
        place = next_vertex(arc, place, cracks)
        lines += 1
    if backward:
        reverse(out, lines + 1)
    return lines


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_junction(below: cython.p_const_int, width: cython.Py_ssize_t) -> cython.bint:
    """Whether the top left corner of the pixel at `below` has three cracks, or is the image's."""
    above: cython.p_const_int = below - width
    a, b, c, d = (above - 1)[0], above[0], (below - 1)[0], below[0]
    cracks: cython.int = cython.cast(cython.int, a != b) + (c != d) + (a != c) + (b != d)
    return cracks > 2 or (cracks == 2 and (a == d == -1 or b == c == -1))


def trace(
    labels: cython.const[cython.int][:, ::1],
    vertices: cython.int[:, ::1],
    rings: cython.int[:, ::1],
) -> cython.Py_ssize_t:
    """Fill `vertices`, and for each ring its label and the end of its vertices. Count the rings.

    Outer rings run clockwise and holes the other way. `vertices` needs a row for each side of each
    crack, twice over, and one more.
    """
    width: cython.Py_ssize_t = labels.shape[1]
    seen: cython.uchar[::1] = np.zeros(labels.shape[0] * width, np.uint8)
    arc: cython.int[:, ::1] = np.empty((vertices.shape[0] // 2 + 1, 2), np.int32)
    flat: cython.p_const_int = cython.address(labels[0, 0])
    # By heading, from east clockwise: the step, and the pixel on the right of the crack ahead.
    steps = cython.declare(cython.Py_ssize_t[4], [1, width, -1, -width])
    rights = cython.declare(cython.Py_ssize_t[4], [0, -1, -width - 1, -width])
    first: cython.Py_ssize_t
    count: cython.Py_ssize_t = 0
    filled: cython.Py_ssize_t = 0
    backward: cython.bint = False
    with cython.nogil:
        for first in range(width, seen.shape[0]):
            label: cython.int = flat[first]
            if label < 0 or seen[first] or flat[first - width] == label:
                continue
            # The first lap finds where to start: at a junction, or else at the topmost corner.
            start: cython.Py_ssize_t = first
            corner: cython.Py_ssize_t = first
            start_heading: cython.int = 0
            heading: cython.int = 0
            while not is_junction(flat + corner, width):
                corner += steps[heading]
                heading = turn(flat + corner, rights, heading, label)
                if corner < start or is_junction(flat + corner, width):
                    start, start_heading = corner, heading
                if corner == first:
                    break
            corner, heading = start, start_heading
            cracks: cython.Py_ssize_t = 0
            while True:
                arc[cracks, 0], arc[cracks, 1] = corner % width, corner // width
                closed: cython.bint = corner == start and heading == start_heading
                if cracks and (closed or is_junction(flat + corner, width)):
                    out: cython.p_int = cython.address(vertices[filled, 0])
                    filled += straighten(cython.address(arc[0, 0]), cracks, backward, out)
                    cracks = 0
                    if closed:
                        break
                    continue
                backward = flat[corner + rights[(heading + 3) & 3]] > label
                seen[corner] |= heading == 0
                corner += steps[heading]
                heading = turn(flat + corner, rights, heading, label)
                cracks += 1
            rings[count, 0], rings[count, 1] = label, filled
            count += 1
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def turn(
    corner: cython.p_const_int, rights: cython.p_Py_ssize_t, heading: cython.int, label: cython.int
) -> cython.int:
    """The next heading that keeps `label` on the right. Diagonal pixels are not joined."""
    if corner[rights[heading]] != label:
        return (heading + 1) & 3
    return heading if corner[rights[(heading + 3) & 3]] != label else (heading + 3) & 3
