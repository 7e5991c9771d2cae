"""Walking round each area along the cracks between pixels, and cutting the way into shared arcs.

Arrays are flat and framed. A corner has the number of the pixel to its lower right. Headings are
east, south, west and north, and a walk keeps its area on the right.
"""

import cython
from cython.cimports.huetree.kernels.core.disjoint_sets import join

# The diagonal whose two pixels are joined at a corner, if any.
FALLING = cython.declare(cython.const[cython.int], 1)
RISING = cython.declare(cython.const[cython.int], 2)


def link_diagonals(areas: cython.const[cython.int][:, ::1], links: cython.uchar[:, ::1]) -> None:
    """Link the corners at which two pixels of one number touch and no third joins them.

    Where both diagonals could be linked, the one that is rarer round the corner is: the line.
    """
    y: cython.Py_ssize_t
    x: cython.Py_ssize_t
    row: cython.Py_ssize_t
    column: cython.Py_ssize_t
    with cython.nogil:
        for y in range(2, areas.shape[0] - 1):
            for x in range(2, areas.shape[1] - 1):
                a, b, c, d = areas[y - 1, x - 1], areas[y - 1, x], areas[y, x - 1], areas[y, x]
                if a == b or a == c or d == b or d == c or (a != d and b != c):
                    continue
                lead: cython.int = 1 if b == c else -1
                if a == d and b == c:
                    lead = 0
                    for row in range(y - 2, y + 2):
                        for column in range(x - 2, x + 2):
                            lead += (areas[row, column] == a) - (areas[row, column] == b)
                links[y, x] = RISING if lead > 0 or (lead == 0 and b > a) else FALLING


@cython.final
@cython.cclass
class Walk:
    """Fills the arrays of `huetree.vector.topology.Topology`, which have room enough."""

    areas: cython.const[cython.int][::1]
    links: cython.const[cython.uchar][::1]
    width: cython.Py_ssize_t
    steps: cython.Py_ssize_t[4]
    # The pixel ahead and to the right, for each heading.
    rights: cython.Py_ssize_t[4]

    def __init__(
        self,
        areas: cython.const[cython.int][::1],
        links: cython.const[cython.uchar][::1],
        width: cython.Py_ssize_t,
    ) -> None:
        self.areas, self.links, self.width = areas, links, width
        self.steps = [1, width, -1, -width]
        self.rights = [0, -1, -width - 1, -width]

    def run(
        self,
        seen: cython.uchar[::1],
        known: cython.int[::1],
        corners: cython.int[:, ::1],
        arcs: cython.int[:, ::1],
        turns: cython.int[::1],
        rings: cython.int[:, ::1],
    ) -> tuple[int, int]:
        """Return the numbers of arcs and of rings.

        A row of `arcs` is its end in `corners` and the areas on its right and left. A row of
        `rings` is its end in `turns` and its area. `seen` has a zero for each pixel and `known`
        two, where each arc is noted under its last crack.
        """
        first: cython.Py_ssize_t
        corner: cython.Py_ssize_t
        heading: cython.int
        filled: cython.int = 0
        arc_count: cython.int = 0
        turn_count: cython.int = 0
        ring_count: cython.int = 0
        with cython.nogil:
            for first in range(self.width, self.areas.shape[0] - self.width):
                area: cython.int = self.areas[first]
                if area < 0 or area == self.areas[first - self.width] or seen[first]:
                    continue
                start: cython.Py_ssize_t = self.start_of(first)
                corner, heading = start >> 2, start & 3
                while True:
                    twin: cython.int = known[self.crack(corner, heading)]
                    beside: cython.int = self.areas[corner + self.rights[(heading + 3) & 3]]
                    while True:
                        if not twin:
                            self.note(corner, cython.address(corners[filled, 0]))
                            filled += 1
                        seen[corner] |= heading == 0
                        last: cython.Py_ssize_t = self.crack(corner, heading)
                        corner += self.steps[heading]
                        heading = self.turn(corner, heading)
                        if 4 * corner + heading == start or self.is_junction(corner):
                            break
                    turns[turn_count] = -twin if twin else arc_count
                    turn_count += 1
                    if not twin:
                        self.note(corner, cython.address(corners[filled, 0]))
                        filled += 1
                        arcs[arc_count, 0] = filled
                        arcs[arc_count, 1], arcs[arc_count, 2] = area, beside
                        arc_count += 1
                        known[last] = arc_count
                    if 4 * corner + heading == start:
                        break
                rings[ring_count, 0], rings[ring_count, 1] = turn_count, area
                ring_count += 1
        return arc_count, ring_count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def start_of(self, first: cython.Py_ssize_t) -> cython.Py_ssize_t:
        """Four times a corner plus a heading: at a junction, or else at the ring's first corner."""
        corner: cython.Py_ssize_t = first
        heading: cython.int = 0
        least: cython.Py_ssize_t = 4 * first
        while not self.is_junction(corner):
            corner += self.steps[heading]
            heading = self.turn(corner, heading)
            least = min(least, 4 * corner + heading)
            if corner == first and heading == 0:
                return least
        return 4 * corner + heading

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def note(self, corner: cython.Py_ssize_t, point: cython.p_int) -> cython.void:
        point[0], point[1] = corner % self.width - 1, corner // self.width - 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def crack(self, corner: cython.Py_ssize_t, heading: cython.int) -> cython.Py_ssize_t:
        """The number of the crack ahead, which is the same from its other end."""
        return 2 * min(corner, corner + self.steps[heading]) + (heading & 1)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def is_junction(self, corner: cython.Py_ssize_t) -> cython.bint:
        """Whether over two cracks meet here, or this is a corner of the picture."""
        a, b = self.areas[corner - self.width - 1], self.areas[corner - self.width]
        c, d = self.areas[corner - 1], self.areas[corner]
        if (a != b) + (b != d) + (d != c) + (c != a) > 2:
            return not self.links[corner]
        return (a < 0) + (b < 0) + (c < 0) + (d < 0) == 3

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def turn(self, corner: cython.Py_ssize_t, heading: cython.int) -> cython.int:
        left, right = (heading + 3) & 3, (heading + 1) & 3
        if self.links[corner]:
            return left if self.links[corner] == (FALLING if heading & 1 else RISING) else right
        area: cython.int = self.areas[corner + self.rights[right]]
        if self.areas[corner + self.rights[heading]] != area:
            return right
        return left if self.areas[corner + self.rights[left]] == area else heading


def join_linked(
    links: cython.const[cython.uchar][::1],
    width: cython.Py_ssize_t,
    areas: cython.const[cython.int][::1],
    roots: cython.int[::1],
) -> None:
    """Point each area of `roots`, which counts from 0, at the first that links join it to."""
    corner: cython.Py_ssize_t
    area: cython.Py_ssize_t
    with cython.nogil:
        for corner in range(links.shape[0]):
            if links[corner]:
                falls: cython.int = links[corner] == FALLING
                join(
                    cython.address(roots[0]),
                    areas[corner - width - falls],
                    areas[corner - 1 + falls],
                )
        for area in range(roots.shape[0]):
            roots[area] = roots[roots[area]]


def renumber(
    labels: cython.const[cython.int][::1],
    width: cython.Py_ssize_t,
    numbers: cython.const[cython.int][::1],
    areas: cython.int[::1],
    area_labels: cython.int[::1],
) -> int:
    """Give the areas their new `numbers`, note their labels, and count the cracks."""
    pixel: cython.Py_ssize_t
    cracks: cython.Py_ssize_t = 0
    with cython.nogil:
        for pixel in range(areas.shape[0]):
            areas[pixel] = numbers[areas[pixel]]
            if areas[pixel] >= 0:
                area_labels[areas[pixel]] = labels[pixel]
        for pixel in range(width, areas.shape[0]):
            cracks += (areas[pixel] != areas[pixel - 1]) + (areas[pixel] != areas[pixel - width])
    return int(cracks)


def string_rings(
    points: cython.const[cython.int][:, ::1],
    arc_starts: cython.const[cython.int][::1],
    turns: cython.const[cython.int][::1],
    spans: cython.const[cython.int][:, ::1],
    vertices: cython.int[:, ::1],
    ends: cython.longlong[::1],
) -> None:
    """Fill `vertices` with a closed ring for each span of `turns`, and `ends` with their ends.

    A vertex is a junction, or a point at which an arc bends.
    """
    ring: cython.Py_ssize_t
    turn: cython.Py_ssize_t
    filled: cython.Py_ssize_t = 0
    with cython.nogil:
        for ring in range(spans.shape[0]):
            opening: cython.Py_ssize_t = filled
            for turn in range(spans[ring, 0], spans[ring, 1]):
                arc: cython.int = max(turns[turn], ~turns[turn])
                first, last = arc_starts[arc], arc_starts[arc + 1] - 1
                step: cython.int = 1
                if turns[turn] < 0:
                    first, last, step = last, first, -1
                at: cython.int = first
                while at != last:
                    if at == first or (
                        points[at - 1, 0] != points[at + 1, 0]
                        and points[at - 1, 1] != points[at + 1, 1]
                    ):
                        vertices[filled, 0], vertices[filled, 1] = points[at, 0], points[at, 1]
                        filled += 1
                    at += step
            vertices[filled, 0], vertices[filled, 1] = vertices[opening, 0], vertices[opening, 1]
            filled += 1
            ends[ring] = filled
