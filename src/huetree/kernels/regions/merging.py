# cython: infer_types=True
# build: avx2
"""Merging adjacent regions, cheapest first, in rounds over a flat list of edges.

In a round each region chooses its cheapest edge, and sets a limit to the cost it will pay. A choice
is carried out if it is within the limits of both sides. With the limit at the choice itself, only
mutual choices merge. A little slack lets a large region take many specks at once, and lets ramps
collapse in a few rounds. The last regions merge one at a time, in exact order.
"""

import cython
from cython.cimports.huetree.kernels.core.merges import (
    Merge,
    Node,
    finish,
    join,
    ward_cost,
)
from cython.cimports.huetree.kernels.regions.contraction import renumber_edges
from cython.cimports.huetree.kernels.regions.region_graph import (
    EDGE_BATCH,
    Edge,
    find_levels,
    find_root,
    priority,
)
from cython.cimports.libc.stdlib import qsort

EDGE_COLUMNS = cython.sizeof(Edge) // cython.sizeof(cython.int)

# A choice holds a level in its high half and an edge in its low half, so the least is the best.
NO_CHOICE = cython.declare(cython.const[cython.longlong], 0x7FFFFFFFFFFFFFFF)
TOP_LEVEL = cython.declare(cython.const[cython.longlong], 0x7FFFFFFF)
# The step in level that doubles a cost.
OCTAVE = cython.declare(cython.const[cython.longlong], 1 << 23)

# How closely rounds keep to the greedy order depends on the number of regions left.
# Above this many, a tile's regions are one or two pixels, and merge at twice the typical cost.
TILE_PIXEL_REGIONS = cython.declare(cython.const[cython.int], 30000)
# Above this many they are a few pixels, and all merges below the typical cost go in any order.
TILE_UNORDERED_REGIONS = cython.declare(cython.const[cython.int], 12000)
# A tile stops here, before its regions are large enough to depend on what lies outside.
TILE_REGIONS = 2048
# The whole graph merges in any order down to here. Cuts at ten thousand regions do not notice.
UNORDERED_REGIONS = cython.declare(cython.const[cython.int], 60000)
# From here down, only the cheaper half or so may merge in a round.
NEAR_GREEDY_REGIONS = cython.declare(cython.const[cython.int], 4096)
# A round for each merge is affordable from here down.
GREEDY_REGIONS = cython.declare(cython.const[cython.int], 256)
# Under tension, regions grow evenly, and their order matters less.
TENSE_UNORDERED_REGIONS = cython.declare(cython.const[cython.int], 3000)
TENSE_GREEDY_REGIONS = cython.declare(cython.const[cython.int], 48)
# The cheapest of a voxel's many edges is far below the noise, so merges up to so many doublings
# dearer than is typical can go in any order too: in a tile, and in the whole graph.
VOLUME_TILE_OCTAVES = cython.declare(cython.const[cython.int], 5)
VOLUME_OCTAVES = cython.declare(cython.const[cython.int], 2)
# A round has stalled if it merges fewer than one region in this many.
TILE_STALL = cython.declare(cython.const[cython.int], 8)
STALL = cython.declare(cython.const[cython.int], 16)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def compare(
    first: cython.pointer[cython.const[cython.void]],
    second: cython.pointer[cython.const[cython.void]],
) -> cython.int:
    a, b = cython.cast(cython.p_longlong, first)[0], cython.cast(cython.p_longlong, second)[0]
    return (a > b) - (a < b)


@cython.final
@cython.cclass
class Merger:
    """Regions and their borders, merged in place. The counts say how many rows are in use."""

    count = cython.declare(cython.Py_ssize_t, visibility="readonly")
    edge_count = cython.declare(cython.Py_ssize_t, visibility="readonly")
    merge_count = cython.declare(cython.Py_ssize_t, visibility="readonly")
    arrays: object
    moments: cython.p_double
    nodes: cython.pointer[Node]
    edges: cython.pointer[Edge]
    merges: cython.pointer[Merge]
    choices: cython.p_longlong
    parents: cython.p_int
    limits: cython.p_int
    queue: cython.p_longlong
    width: cython.Py_ssize_t
    light_bands: cython.Py_ssize_t
    tension: cython.double
    dimensions: cython.int
    slack: cython.longlong

    @cython.boundscheck(False)
    def __init__(
        self,
        moments: cython.double[:, ::1],
        choices: cython.longlong[:, ::1],
        nodes: cython.int[:, ::1],
        edges: cython.int[:, ::1],
        merges: cython.int[:, ::1],
        scratch: cython.int[:, ::1],
        light_bands: cython.Py_ssize_t,
        tension: cython.double,
        dimensions: cython.int,
    ) -> None:
        """`merges` has a row for each region. `choices` and `scratch` are `(2, regions)`."""
        self.arrays = (moments, nodes, edges, merges, choices, scratch)
        self.moments = cython.address(moments[0, 0])
        self.nodes = cython.cast(cython.pointer[Node], cython.address(nodes[0, 0]))
        self.edges = cython.cast(cython.pointer[Edge], cython.address(edges[0, 0]))
        self.merges = cython.cast(cython.pointer[Merge], cython.address(merges[0, 0]))
        self.choices = cython.address(choices[0, 0])
        self.parents = cython.address(scratch[0, 0])
        self.limits = cython.address(scratch[1, 0])
        self.queue = cython.address(choices[1, 0])
        self.count, self.edge_count, self.width = len(nodes), len(edges), moments.shape[1]
        self.light_bands, self.tension, self.dimensions = light_bands, tension, dimensions

    def merge_tile(self, rim: cython.int[::1], regions: cython.Py_ssize_t) -> None:
        """Merge while rounds pay. The regions in `rim` have neighbours unseen, so they wait."""
        at: cython.Py_ssize_t
        with cython.nogil:
            while self.count > regions:
                before: cython.Py_ssize_t = self.count
                self.choose()
                self.set_tile_limits()
                for at in range(rim.shape[0]):
                    if rim[at] >= 0:
                        self.limits[rim[at]] = 0
                self.merge_chosen(before)
                self.compact(False)
                for at in range(rim.shape[0]):
                    if rim[at] >= 0:
                        rim[at] = self.parents[rim[at]]
                if (before - self.count) * TILE_STALL < before:
                    break

    def merge_all(self, work: cython.Py_ssize_t) -> None:
        """Go on until no region is left, or about `work` regions and edges have been visited."""
        with cython.nogil:
            while self.count and work > 0:
                before: cython.Py_ssize_t = self.count
                work -= self.count + self.edge_count
                self.choose()
                typical = self.typical_level()
                if before > UNORDERED_REGIONS and self.dimensions > 2:
                    typical += VOLUME_OCTAVES * OCTAVE
                if before > (TENSE_GREEDY_REGIONS if self.tension else GREEDY_REGIONS):
                    floor = typical if before > UNORDERED_REGIONS else 0
                    headroom = OCTAVE if before > NEAR_GREEDY_REGIONS else 0
                    self.set_limits(floor, typical + headroom + self.slack // 16)
                    self.merge_chosen(before)
                else:
                    self.slack = 0
                    self.set_limits(0, self.least_level())
                    self.merge_chosen(1)
                self.compact(True)
                # Slack grows while rounds stall, which bounds their number on any input.
                if (before - self.count) * STALL < before:
                    self.slack = min(2 * self.slack + OCTAVE // 16, TOP_LEVEL)
                else:
                    self.slack //= 2

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def choose(self) -> cython.void:
        """Find each region's cheapest edge."""
        edges, choices = self.edges, self.choices
        levels = cython.declare(cython.int[EDGE_BATCH])
        at: cython.Py_ssize_t
        for at in range(self.count):
            choices[at] = NO_CHOICE
        first: cython.Py_ssize_t = 0
        while first < self.edge_count:
            count: cython.Py_ssize_t = min(EDGE_BATCH, self.edge_count - first)
            find_levels(
                edges + first,
                count,
                self.moments,
                self.width,
                self.tension,
                self.dimensions,
                levels,
            )
            for at in range(first, first + count):
                a, b = edges[at].a, edges[at].b
                choice: cython.longlong = (
                    cython.cast(cython.longlong, levels[at - first]) << 32 | at
                )
                choices[a], choices[b] = min(choices[a], choice), min(choices[b], choice)
            first += count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def typical_level(self) -> cython.longlong:
        """The mean level of the choices that cost anything, which is their geometric mean cost."""
        choices = self.choices
        at: cython.Py_ssize_t
        total: cython.longlong = 0
        counted: cython.longlong = 0
        for at in range(self.count):
            level: cython.longlong = (choices[at] >> 32) * (choices[at] != NO_CHOICE)
            total += level
            counted += level > 0
        return total // max(counted, 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def least_level(self) -> cython.longlong:
        at: cython.Py_ssize_t
        least: cython.longlong = NO_CHOICE
        for at in range(self.count):
            least = min(least, self.choices[at])
        return least >> 32

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def set_tile_limits(self) -> cython.void:
        typical = self.typical_level()
        floor = typical + OCTAVE if self.count > TILE_PIXEL_REGIONS else typical
        ceiling, unordered = typical + 2 * OCTAVE, TILE_UNORDERED_REGIONS
        if self.dimensions > 2:
            floor = ceiling = typical + VOLUME_TILE_OCTAVES * OCTAVE
        elif self.tension:
            floor, unordered = ceiling, TENSE_UNORDERED_REGIONS
        self.set_limits(floor if self.count > unordered else 0, ceiling)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def set_limits(self, floor: cython.longlong, ceiling: cython.longlong) -> cython.void:
        """Under the floor the order hardly matters. Over the ceiling a merge would run ahead."""
        choices, limits, slack = self.choices, self.limits, self.slack
        ceiling = min(ceiling, TOP_LEVEL)
        at: cython.Py_ssize_t
        for at in range(self.count):
            level: cython.longlong = choices[at] >> 32
            # A uniform area becomes whole before anything else joins it.
            limits[at] = min(max(level + slack, floor), ceiling) * (level > 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def queue_accepted(self) -> cython.Py_ssize_t:
        """Queue the choices that both sides accept, a mutual one once, and return how many."""
        edges, choices = self.edges, self.choices
        parents, limits, queue = self.parents, self.limits, self.queue
        queued: cython.Py_ssize_t = 0
        at: cython.Py_ssize_t
        a: cython.int
        b: cython.int
        for at in range(self.count):
            parents[at] = at
            if choices[at] != NO_CHOICE:
                chosen: cython.int = cython.cast(cython.int, choices[at])
                a, b = edges[chosen].a, edges[chosen].b
                accepted: cython.bint = choices[at] >> 32 <= min(limits[a], limits[b])
                repeated: cython.bint = (at == b) & (choices[a] == choices[b])
                # Written always and kept by counting, as a branch here cannot be foreseen.
                queue[queued] = choices[at]
                queued += accepted & (not repeated)
        if self.slack > OCTAVE // 4:
            # A region that takes many unlike specks must take the cheapest first.
            qsort(queue, queued, cython.sizeof(cython.longlong), compare)
        return queued

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def merge_chosen(self, most: cython.Py_ssize_t) -> cython.void:
        """Carry out up to `most` of the choices that both sides accept."""
        edges, moments, width = self.edges, self.moments, self.width
        parents, limits, queue = self.parents, self.limits, self.queue
        queued = self.queue_accepted()
        at: cython.Py_ssize_t
        for at in range(min(queued, most)):
            edge = edges[cython.cast(cython.int, queue[at])]
            a, b = find_root(parents, edge.a), find_root(parents, edge.b)
            a, b = min(a, b), max(a, b)
            # Either side may have grown since it chose.
            row_a, row_b = moments + a * width, moments + b * width
            cost: cython.double = ward_cost(row_a, row_b, width)
            level: cython.int = priority(
                cost, row_a[0], row_b[0], edge.length, self.tension, self.dimensions
            )
            limit: cython.int = min(limits[a], limits[b])
            if a != b and level <= limit:
                parents[b], limits[a] = a, limit
                merge = join(self.nodes, moments, width, self.light_bands, a, b, cost, level)
                self.merges[self.merge_count] = merge
                self.merge_count += 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compact(self, retire: cython.bint) -> cython.void:
        """Close the gaps that merges left, and if asked, retire the regions without neighbours.

        `parents` becomes each old region's new number.
        """
        nodes, moments, parents, width = self.nodes, self.moments, self.parents, self.width
        kept: cython.Py_ssize_t = 0
        at: cython.Py_ssize_t
        band: cython.Py_ssize_t
        for at in range(self.count):
            row = moments + at * width
            if retire and self.choices[at] == NO_CHOICE:
                self.merges[self.merge_count] = finish(nodes[at], row, self.light_bands)
                self.merge_count += 1
                continue
            # Copying every row, needed or not, is faster than a branch that cannot be foreseen.
            nodes[kept] = nodes[at]
            for band in range(4):  # a fixed count becomes two vector moves
                moments[kept * width + band] = row[band]
            for band in range(4, width):
                moments[kept * width + band] = row[band]
            # A parent comes before its children, so it has its new number already.
            parent: cython.int = parents[at]
            parents[at] = kept
            parents[at] = parents[parent]
            kept += parent == at
        self.count = kept
        self.edge_count = renumber_edges(self.edges, self.edge_count, parents, self.tension > 0)
