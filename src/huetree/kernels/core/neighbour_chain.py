# cython: infer_types=True
"""Ward's linkage of weighted points, exactly, by a chain of nearest neighbours in a k-d tree.

The tree, in the order of `kd_order`, is a heap: box 1 holds all points, box `b` has the halves
`2 * b` and `2 * b + 1`, and the lowest boxes are equal runs of the points. A box is two rows like
those of moments, the least and the greatest of each column, so it also knows its least weight. A
merged point has weight 0.
"""

import cython
from cython.cimports.huetree.kernels.core.merges import (
    Merge,
    Node,
    finish,
    join,
    level_of,
    ward_cost,
)
from cython.cimports.huetree.kernels.core.moments import merge_cost

# Beyond any mean or weight, yet its square is finite.
FAR = cython.declare(cython.const[cython.double], 1e100)
# A short chain is dropped after one merge. Kept, it would grow one huge cluster among single
# points, which is slow to search round. A long one is kept, or following it would be quadratic.
SHORT_CHAIN = cython.declare(cython.const[cython.int], 12)


@cython.final
@cython.cclass
class Linkage:
    """Points in the order of their tree, merged in place. `count` of them are left."""

    count = cython.declare(cython.Py_ssize_t, visibility="readonly")
    moments: cython.double[:, ::1]
    nodes: cython.int[:, ::1]
    merges: cython.int[:, ::1]
    boxes: cython.double[:, :, ::1]
    chain: cython.int[::1]
    length: cython.Py_ssize_t
    size: cython.longlong
    leaves: cython.longlong
    width: cython.Py_ssize_t
    light_bands: cython.Py_ssize_t
    next_start: cython.Py_ssize_t
    work: cython.Py_ssize_t
    nearest: cython.Py_ssize_t
    least_cost: cython.double

    def __init__(
        self,
        moments: cython.double[:, ::1],
        nodes: cython.int[:, ::1],
        merges: cython.int[:, ::1],
        boxes: cython.double[:, :, ::1],
        chain: cython.int[::1],
        light_bands: cython.Py_ssize_t,
    ) -> None:
        """`merges` has a row a point, and `chain` one more. `boxes` is `(2 * leaves, 2, width)`."""
        self.moments, self.nodes, self.merges = moments, nodes, merges
        self.boxes, self.chain, self.light_bands = boxes, chain, light_bands
        self.count = self.size = moments.shape[0]
        self.leaves, self.width = boxes.shape[0] // 2, moments.shape[1]
        box: cython.Py_ssize_t
        with cython.nogil:
            for box in range(boxes.shape[0] - 1, 0, -1):
                self.fit(box)

    def merge(self, left: cython.Py_ssize_t, work: cython.Py_ssize_t) -> None:
        """Go on until `left` points are left, or about `work` values have been compared."""
        chain = self.chain
        self.work = work
        with cython.nogil:
            while self.count > max(left, 1) and self.work > 0:
                if not self.length or self.length > self.size:
                    self.start_chain()
                top = chain[self.length - 1]
                previous = chain[self.length - 2] if self.length > 1 else top
                if not (self.moments[top, 0] and self.moments[previous, 0]):
                    # Rounding let a point into the chain twice.
                    self.length = 0
                    continue
                self.find_nearest(top, previous)
                if self.nearest == previous:
                    self.join_pair(top, previous)
                    self.length = self.length - 2 if self.length > SHORT_CHAIN else 0
                else:
                    chain[self.length] = self.nearest
                    self.length += 1
            if self.count == 1 and not left:
                self.start_chain()
                node = cython.cast(cython.pointer[Node], cython.address(self.nodes[chain[0], 0]))
                self.record(finish(node[0], self.row(chain[0]), self.light_bands))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def row(self, point: cython.Py_ssize_t) -> cython.p_double:
        return cython.address(self.moments[point, 0])

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def leaf_of(self, point: cython.Py_ssize_t) -> cython.Py_ssize_t:
        return self.leaves + ((point + 1) * self.leaves - 1) // self.size

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def record(self, merge: Merge) -> cython.void:
        row = cython.address(self.merges[self.size - self.count, 0])
        cython.cast(cython.pointer[Merge], row)[0] = merge
        self.count -= 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def start_chain(self) -> cython.void:
        """Start at each point in turn, so that clusters grow evenly and boxes stay small."""
        self.next_start = (self.next_start + 1) % self.size
        while not self.moments[self.next_start, 0]:
            self.next_start = (self.next_start + 1) % self.size
        self.chain[0], self.length = self.next_start, 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def join_pair(self, a: cython.Py_ssize_t, b: cython.Py_ssize_t) -> cython.void:
        # The mean stays nearer the heavier point, whose box then grows less.
        keep, drop = (a, b) if self.moments[a, 0] > self.moments[b, 0] else (b, a)
        nodes = cython.cast(cython.pointer[Node], cython.address(self.nodes[0, 0]))
        cost, level = self.least_cost, level_of(self.least_cost)
        self.record(join(nodes, self.row(0), self.width, self.light_bands, keep, drop, cost, level))
        self.moments[drop, 0] = 0
        # A box that does not change leaves all above it as they are.
        for side in range(2):
            box = self.leaf_of(a if side else b)
            while box and self.fit(box):
                box //= 2

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def fit(self, box: cython.Py_ssize_t) -> cython.bint:
        """Fit a box to what it holds. Return whether it changed."""
        changed: cython.bint = False
        leaf = box - self.leaves
        start, stop = self.size * leaf // self.leaves, self.size * (leaf + 1) // self.leaves
        for column in range(self.width):
            low: cython.double = FAR
            high: cython.double = -FAR
            if leaf < 0:
                low = min(self.boxes[2 * box, 0, column], self.boxes[2 * box + 1, 0, column])
                high = max(self.boxes[2 * box, 1, column], self.boxes[2 * box + 1, 1, column])
            else:
                for point in range(start, stop):
                    if self.moments[point, 0]:
                        low = min(low, self.moments[point, column])
                        high = max(high, self.moments[point, column])
            changed |= low != self.boxes[box, 0, column]
            # No bound reads the greatest weight.
            changed |= column > 0 and high != self.boxes[box, 1, column]
            self.boxes[box, 0, column], self.boxes[box, 1, column] = low, high
        return changed

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_nearest(self, point: cython.Py_ssize_t, rival: cython.Py_ssize_t) -> cython.void:
        """Find the point that is cheapest to merge with. `rival` wins a tie, which ends a chain."""
        own = self.row(point)
        self.nearest = rival
        self.least_cost = FAR if rival == point else ward_cost(own, self.row(rival), self.width)
        box = self.leaf_of(point)
        self.search(own, box)
        # On the way up, `box ^ 1` is the sibling: near ones come first and tighten the bound.
        while box > 1:
            if self.bound(own, box ^ 1) < self.least_cost:
                self.search(own, box ^ 1)
            box //= 2

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def search(self, own: cython.p_double, box: cython.Py_ssize_t) -> cython.void:
        self.work -= self.width
        leaf = box - self.leaves
        if leaf < 0:
            lower, upper = self.bound(own, 2 * box), self.bound(own, 2 * box + 1)
            nearer: cython.Py_ssize_t = 2 * box + (upper < lower)
            if min(lower, upper) < self.least_cost:
                self.search(own, nearer)
            if max(lower, upper) < self.least_cost:
                self.search(own, nearer ^ 1)
            return
        for point in range(self.size * leaf // self.leaves, self.size * (leaf + 1) // self.leaves):
            other = self.row(point)
            cost = ward_cost(own, other, self.width)
            # One branch for three tests, which nearly always fails.
            if (cost < self.least_cost) & (other[0] > 0) & (other != own):
                self.nearest, self.least_cost = point, cost

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def bound(self, own: cython.p_double, box: cython.Py_ssize_t) -> cython.double:
        """No point of the box is cheaper than this to merge with."""
        low, high = cython.address(self.boxes[box, 0, 0]), cython.address(self.boxes[box, 1, 0])
        apart: cython.double = 0
        for band in range(1, self.width):
            apart += (max(min(own[band], high[band]), low[band]) - own[band]) ** 2
        return merge_cost(apart, own[0], low[0])
