# cython: infer_types=True
"""Moving pieces of regions to a neighbouring region, and finding the best to split off."""

import cython
from cython.cimports.huetree.kernels.core.merges import ward_cost
from cython.cimports.huetree.kernels.regions.moves import leaving_gain, transfer

# A piece stays if its neighbours cannot be shown to hang together within this many steps.
SEARCH_STEPS = cython.declare(cython.const[cython.int], 256)
# The marks of that search.
SOUGHT = cython.declare(cython.const[cython.uchar], 1)
SEEN = cython.declare(cython.const[cython.uchar], 2)


@cython.final
@cython.cclass
class PieceMover:
    """Changes `labels`, the region of each piece, in place, and keeps their `moments` true."""

    pieces: cython.const[cython.double][:, ::1]
    starts: cython.const[cython.int][::1]
    neighbours: cython.const[cython.int][::1]
    lengths: cython.const[cython.double][::1]
    labels: cython.int[::1]
    moments: cython.double[:, ::1]
    borders: cython.double[::1]
    marks: cython.uchar[::1]
    price: cython.double
    least_gain: cython.double
    min_area: cython.double

    def __init__(
        self,
        pieces: cython.const[cython.double][:, ::1],
        starts: cython.const[cython.int][::1],
        neighbours: cython.const[cython.int][::1],
        lengths: cython.const[cython.double][::1],
        labels: cython.int[::1],
        moments: cython.double[:, ::1],
        borders: cython.double[::1],
        marks: cython.uchar[::1],
        price: cython.double,
        least_gain: cython.double,
        min_area: cython.double,
    ) -> None:
        """`borders` and `marks` are zeros, by region and by piece. `price` is that of border."""
        self.pieces, self.starts, self.neighbours = pieces, starts, neighbours
        self.lengths, self.labels, self.moments = lengths, labels, moments
        self.borders, self.marks, self.price, self.least_gain = borders, marks, price, least_gain
        self.min_area = min_area

    def sweep(self, start: cython.int, stop: cython.int, due: cython.uchar[::1]) -> cython.double:
        """Try the pieces that are due. Return the fall in error and in the price of border."""
        total: cython.double = 0
        with cython.nogil:
            for piece in range(start, stop):
                if not due[piece]:
                    continue
                due[piece] = False
                gain = self.try_move(piece)
                if gain:
                    total += gain
                    for edge in range(self.starts[piece], self.starts[piece + 1]):
                        due[self.neighbours[edge]] = True
        return total

    def find_splits(
        self,
        start: cython.int,
        stop: cython.int,
        gains: cython.double[::1],
        pieces: cython.int[::1],
    ) -> None:
        """Raise each region's gain to that of splitting off one of these pieces, and note which."""
        with cython.nogil:
            for piece in range(start, stop):
                own = self.labels[piece]
                gain = self.leaving(piece)
                if self.price and gain > gains[own]:
                    for edge in range(self.starts[piece], self.starts[piece + 1]):
                        if self.labels[self.neighbours[edge]] == own:
                            gain -= self.price * self.lengths[edge]
                is_large: cython.bint = self.pieces[piece, 0] >= self.min_area
                if gain > gains[own] and is_large and self.may_leave(piece):
                    gains[own], pieces[own] = gain, piece

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def leaving(self, piece: cython.int) -> cython.double:
        """The fall in error if a piece leaves its region, or 0 if it is the whole region."""
        part = cython.address(self.pieces[piece, 0])
        whole = cython.address(self.moments[self.labels[piece], 0])
        return leaving_gain(part, whole, self.moments.shape[1]) if whole[0] > part[0] else 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def try_move(self, piece: cython.int) -> cython.double:
        """Move a piece to the best region beside it, if that pays. Return the gain."""
        own, width = self.labels[piece], self.moments.shape[1]
        first, last = self.starts[piece], self.starts[piece + 1]
        strangers: cython.int = 0
        for edge in range(first, last):
            strangers |= self.labels[self.neighbours[edge]] ^ own
        if not strangers:
            return 0
        for edge in range(first, last):
            self.borders[self.labels[self.neighbours[edge]]] += self.lengths[edge]
        part = cython.address(self.pieces[piece, 0])
        leaving = self.leaving(piece) - self.price * self.borders[own]
        self.borders[own] = 0
        best_gain, best = self.least_gain * part[0], own
        for edge in range(first, last):
            label = self.labels[self.neighbours[edge]]
            # Clearing a region's border also sees to it that each is tried once.
            if self.borders[label]:
                cost = ward_cost(part, cython.address(self.moments[label, 0]), width)
                gain = leaving - cost + self.price * self.borders[label]
                self.borders[label] = 0
                if gain > best_gain:
                    best_gain, best = gain, label
        if best == own or not self.may_leave(piece):
            return 0
        source, target = cython.address(self.moments[own, 0]), cython.address(self.moments[best, 0])
        transfer(part, source, target, width)
        self.labels[piece] = best
        return best_gain

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def may_leave(self, piece: cython.int) -> cython.bint:
        rest = self.moments[self.labels[piece], 0] - self.pieces[piece, 0]
        return rest >= self.min_area and self.holds_together(piece)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def holds_together(self, piece: cython.int) -> cython.bint:
        """Whether its region stays in one part without `piece`, by a breadth-first search."""
        queue = cython.declare(cython.int[256])
        starts, neighbours = cython.address(self.starts[0]), cython.address(self.neighbours[0])
        labels, marks = cython.address(self.labels[0]), cython.address(self.marks[0])
        own = labels[piece]
        missing: cython.int = 0
        for edge in range(starts[piece], starts[piece + 1]):
            if labels[neighbours[edge]] == own:
                queue[0] = neighbours[edge]
                marks[queue[0]] = SOUGHT
                missing += 1
        if not missing:
            return False
        marks[piece] = marks[queue[0]] = SEEN
        missing -= 1
        head: cython.int = 0
        count: cython.int = 1
        while missing and head < count and count < SEARCH_STEPS:
            first = starts[queue[head]]
            # A large piece may have any number of neighbours, most of them beside the point.
            for edge in range(first, min(starts[queue[head] + 1], first + SEARCH_STEPS)):
                other = neighbours[edge]
                if labels[other] == own and marks[other] != SEEN and count < SEARCH_STEPS:
                    missing -= marks[other] == SOUGHT
                    marks[other] = SEEN
                    queue[count] = other
                    count += 1
            head += 1
        marks[piece] = 0
        for head in range(count):
            marks[queue[head]] = 0
        for edge in range(starts[piece], starts[piece + 1]):
            marks[neighbours[edge]] = 0
        return missing == 0


def price_merges(
    moments: cython.const[cython.double][:, ::1],
    first: cython.const[cython.int][::1],
    second: cython.const[cython.int][::1],
    costs: cython.double[::1],
) -> None:
    """Fill `costs` with the rise in squared error from merging each pair of clusters."""
    with cython.nogil:
        for at in range(costs.shape[0]):
            a, b = cython.address(moments[first[at], 0]), cython.address(moments[second[at], 0])
            costs[at] = ward_cost(a, b, moments.shape[1])
