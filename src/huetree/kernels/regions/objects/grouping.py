# cython: infer_types=True
# build: avx2
"""Merging a few hundred superpixels, the pair that is likeliest to be one object first."""

import cython
from cython.cimports.huetree.kernels.core.merges import Merge, Node, finish, join, ward_cost
from cython.cimports.libc.math import INFINITY, logf, sqrtf

# A region's row holds these, and then its histograms. A border's holds its length, then its cues.
AREA = cython.declare(cython.const[cython.int], 0)
PERIMETER = cython.declare(cython.const[cython.int], 1)
OUTSIDE = cython.declare(cython.const[cython.int], 2)
SHAPE_COLUMNS = cython.declare(cython.const[cython.int], 3)
SHAPE_TERMS = cython.declare(cython.const[cython.int], 5)
# Histograms have a multiple of this many bins, and are compared so many at a time.
LANES = cython.declare(cython.const[cython.int], 8)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def distance(a: cython.p_float, b: cython.p_float, size: cython.Py_ssize_t) -> cython.float:
    sums = cython.declare(cython.float[8], [0, 0, 0, 0, 0, 0, 0, 0])
    for block in range(size // LANES):
        for lane in range(LANES):
            apart = a[block * LANES + lane] - b[block * LANES + lane]
            sums[lane] += apart * apart
    for lane in range(1, LANES):
        sums[0] += sums[lane]
    return sqrtf(sums[0])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def pool(
    whole: cython.p_float, part: cython.p_float, first: cython.int, stop: cython.int
) -> cython.void:
    """Add up the weights in column 0, and average the columns from `first` on by them."""
    whole[0] += part[0]
    share = part[0] / whole[0]
    for column in range(first, stop):
        whole[column] += share * (part[column] - whole[column])


@cython.final
@cython.cclass
class Grouper:
    """Regions and their borders, merged in place.

    The first `count` rows of `ends`, `borders` and `terms` are the borders that are left. A
    border's cost is its `terms` times the `weights`; a term is the logarithm of a measure plus its
    floor. Histogram `n` runs from column `bounds[n]` to `bounds[n + 1]`.
    """

    count = cython.declare(cython.Py_ssize_t, visibility="readonly")
    regions: cython.float[:, ::1]
    roots: cython.float[:, ::1]
    bounds: cython.int[::1]
    ends: cython.int[:, ::1]
    borders: cython.float[:, ::1]
    terms: cython.float[:, ::1]
    costs: cython.float[::1]
    floors: cython.float[::1]
    weights: cython.float[::1]
    shared: cython.int[::1]

    def __init__(self, *arrays: object) -> None:
        self.regions, self.roots, self.bounds, self.ends, self.borders = arrays[:5]
        self.terms, self.costs, self.floors, self.weights, self.shared = arrays[5:]
        self.count = self.ends.shape[0]
        with cython.nogil:
            for region in range(self.regions.shape[0]):
                self.take_roots(region)
                self.shared[region] = -1
            for border in range(self.count):
                self.price(border)

    def merge(self, pairs: cython.int[:, ::1], costs: cython.float[::1]) -> cython.Py_ssize_t:
        """Fill the arrays with the next merges: who stays, who goes, and the cost. Count them."""
        done: cython.Py_ssize_t = 0
        with cython.nogil:
            while done < pairs.shape[0] and self.count:
                best: cython.Py_ssize_t = 0
                least: cython.float = INFINITY
                for border in range(self.count):
                    if self.costs[border] < least:
                        best, least = border, self.costs[border]
                keep, drop = self.ends[best, 0], self.ends[best, 1]
                pairs[done, 0], pairs[done, 1], costs[done] = keep, drop, least
                done += 1
                self.pool_regions(keep, drop, self.borders[best, 0])
                self.remove(best)
                self.pool_borders(keep, drop)
        return done

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def take_roots(self, region: cython.Py_ssize_t) -> cython.void:
        """The distance between the roots of two histograms is Hellinger's."""
        row, roots = cython.address(self.regions[region, 0]), cython.address(self.roots[region, 0])
        for column in range(self.regions.shape[1]):
            roots[column] = sqrtf(max(row[column], 0))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def price(self, border: cython.Py_ssize_t) -> cython.void:
        one, other = self.ends[border, 0], self.ends[border, 1]
        a, b = cython.address(self.regions[one, 0]), cython.address(self.regions[other, 0])
        terms, length = cython.address(self.terms[border, 0]), self.borders[border, 0]
        terms[0] = a[AREA] * b[AREA] / (a[AREA] + b[AREA])
        terms[1] = a[AREA] + b[AREA]
        terms[2] = length
        terms[3] = length / max(min(a[PERIMETER], b[PERIMETER]), length)
        terms[4] = min(
            a[OUTSIDE] / max(a[PERIMETER], length), b[OUTSIDE] / max(b[PERIMETER], length)
        )
        cues = self.borders.shape[1] - 1
        for cue in range(cues):
            terms[SHAPE_TERMS + cue] = self.borders[border, 1 + cue]
        for histogram in range(self.bounds.shape[0] - 1):
            first = self.bounds[histogram]
            terms[SHAPE_TERMS + cues + histogram] = distance(
                cython.address(self.roots[one, first]),
                cython.address(self.roots[other, first]),
                self.bounds[histogram + 1] - first,
            )
        cost: cython.float = 0
        for term in range(self.terms.shape[1]):
            terms[term] = logf(terms[term] + self.floors[term])
            cost += terms[term] * self.weights[term]
        self.costs[border] = cost

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def pool_regions(self, keep: cython.int, drop: cython.int, length: cython.float) -> cython.void:
        kept, dropped = cython.address(self.regions[keep, 0]), cython.address(self.regions[drop, 0])
        kept[PERIMETER] += dropped[PERIMETER] - 2 * length
        kept[OUTSIDE] += dropped[OUTSIDE]
        pool(kept, dropped, SHAPE_COLUMNS, self.regions.shape[1])
        self.take_roots(keep)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def pool_borders(self, keep: cython.int, drop: cython.int) -> cython.void:
        """Give `keep` the borders of both, one for each neighbour, and price them again."""
        border: cython.Py_ssize_t = 0
        while border < self.count:
            a, b = self.ends[border, 0], self.ends[border, 1]
            if (a == keep) | (a == drop) | (b == keep) | (b == drop):
                other = b if a == keep or a == drop else a
                if self.shared[other] >= 0:
                    whole = cython.address(self.borders[self.shared[other], 0])
                    pool(whole, cython.address(self.borders[border, 0]), 1, self.borders.shape[1])
                    self.remove(border)
                    continue
                self.shared[other] = border
                self.ends[border, 0], self.ends[border, 1] = keep, other
            border += 1
        for region in range(self.shared.shape[0]):
            if self.shared[region] >= 0:
                self.price(self.shared[region])
                self.shared[region] = -1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def remove(self, border: cython.Py_ssize_t) -> cython.void:
        self.count -= 1
        last = self.count
        self.costs[border] = self.costs[last]
        self.ends[border, 0], self.ends[border, 1] = self.ends[last, 0], self.ends[last, 1]
        for column in range(self.borders.shape[1]):
            self.borders[border, column] = self.borders[last, column]
        for column in range(self.terms.shape[1]):
            self.terms[border, column] = self.terms[last, column]


def record_merges(
    pairs: cython.const[cython.int][:, ::1],
    moments: cython.double[:, ::1],
    node_rows: cython.int[:, ::1],
    light_bands: cython.Py_ssize_t,
    records: cython.int[:, ::1],
) -> None:
    """Merge the `pairs` in turn and finish what is left, in `records` that `TreeBuilder` takes."""
    nodes = cython.cast(cython.pointer[Node], cython.address(node_rows[0, 0]))
    merges = cython.cast(cython.pointer[Merge], cython.address(records[0, 0]))
    rows, width, done = cython.address(moments[0, 0]), moments.shape[1], pairs.shape[0]
    with cython.nogil:
        for at in range(pairs.shape[0]):
            keep, drop = pairs[at, 0], pairs[at, 1]
            cost = ward_cost(rows + keep * width, rows + drop * width, width)
            merges[at] = join(nodes, rows, width, light_bands, keep, drop, cost, at + 1)
            nodes[drop].leaves = 0
        for at in range(moments.shape[0]):
            if nodes[at].leaves:
                merges[done] = finish(nodes[at], rows + at * width, light_bands)
                done += 1
