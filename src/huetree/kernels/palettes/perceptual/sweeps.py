# build: avx2
# cython: infer_types=True
"""Direct binary search: each pixel in turn takes the entry that lowers the objective most.

On each axis the objective is Σ a e² + gain · uᵀ K u. Here e is an entry less its pixel, u is e
times the mask of its block, K is the blur, and a is the pixel's own mask, or for chroma the square
of its block's. With the other pixels held, that is a weighted distance to one target colour. A
choice also pays for its bits.
"""

import cython
from cython.cimports.huetree.kernels.palettes.batches import PLACE_MASK, rank_of
from cython.cimports.huetree.kernels.palettes.perceptual.blur import (
    blur_from_right,
    blur_into_strips,
    carry_on,
    extend_right,
)
from cython.cimports.huetree.kernels.palettes.perceptual.lanes import (
    FIXED,
    RUN_UP,
    STRIPS,
    VECTOR,
)

# A list of candidates is six rows: four axes, the price of each entry, and its number.
LIST_ROWS, SHORT_LIST, LONG_LIST = 6, VECTOR, 2 * VECTOR
ROWS = cython.declare(cython.const[cython.int], 6)
ZERO = cython.declare(cython.const[cython.float], 0.0)

# Keeps the weight of a pixel without a mask above zero.
TINY = cython.declare(cython.const[cython.float], 1e-6)

# One step of all strips: for each axis the target and its weight, and two neighbours' entries.
Step = cython.struct(
    targets=cython.float[16][4], weights=cython.float[16][4], beside=cython.float[16][2]
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def rank_candidate(
    candidate: cython.p_const_float,
    place: cython.int,
    length: cython.int,
    axes: cython.int,
    step: cython.pointer[Step],
    lane: cython.Py_ssize_t,
    surcharge: cython.float,
) -> cython.int:
    """Its cost in one lane, as a rank. Each neighbour of another entry adds the surcharge."""
    entry: cython.float = candidate[5 * length]
    cost: cython.float = candidate[4 * length]
    for side in range(2):
        cost += ZERO if entry == step.beside[side][lane] else surcharge
    for axis in range(axes):
        apart: cython.float = candidate[axis * length] - step.targets[axis][lane]
        cost += apart * apart * step.weights[axis][lane]
    return rank_of(cost, place)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def find_cheapest(
    candidates: cython.p_const_float,
    lists: cython.p_const_int,
    length: cython.int,
    axes: cython.int,
    step: cython.pointer[Step],
    surcharge: cython.float,
    places: cython.p_int,
) -> cython.void:
    """For each lane, where its cheapest candidate lies. Short loops let the lanes overlap."""
    ranks = cython.declare(cython.int[8][16])
    place: cython.int
    for lane in range(STRIPS):
        first: cython.p_const_float = candidates + max(lists[lane], 0) * ROWS * length
        for place in range(VECTOR):
            rank = rank_candidate(first + place, place, length, axes, step, lane, surcharge)
            if length > VECTOR:
                other: cython.int = place + VECTOR
                rank = min(
                    rank, rank_candidate(first + other, other, length, axes, step, lane, surcharge)
                )
            ranks[lane][place] = rank
    for lane in range(STRIPS):
        least: cython.int = ranks[lane][0]
        for place in range(1, VECTOR):
            least = min(least, ranks[lane][place])
        places[lane] = max(lists[lane], 0) * ROWS * length + (least & PLACE_MASK)


@cython.final
@cython.cclass
class Sweeper:
    """Works in place on one tile, whose arrays hold rows of lanes.

    `points`, `errors` (which is u) and `below` are `(rows, axes, N)`. `masks` has three
    planes for each row of blocks, of which the first lacks its top `phase` rows.
    `lines` is `(4, axes, N + RUN_UP steps)` of scratch.
    """

    points: cython.float[:, :, ::1]
    masks: cython.float[:, :, ::1]
    pixel_masks: cython.float[:, ::1]
    phase: cython.Py_ssize_t
    errors: cython.float[:, :, ::1]
    below: cython.float[:, :, ::1]
    indices: cython.int[:, ::1]
    lists: cython.int[:, ::1]
    # For the row at hand: the blur of the rows above, of all other rows, of those and this one,
    # and of what lies to the right.
    above: cython.float[:, ::1]
    others: cython.float[:, ::1]
    columns: cython.float[:, ::1]
    rights: cython.float[:, ::1]
    lefts: cython.float[16][4]
    gains: cython.float[4]
    decays: cython.float[4]
    rows: cython.Py_ssize_t
    count: cython.Py_ssize_t
    axes: cython.int

    def __init__(
        self,
        points: cython.float[:, :, ::1],
        masks: cython.float[:, :, ::1],
        phase: cython.Py_ssize_t,
        pixel_masks: cython.float[:, ::1],
        errors: cython.float[:, :, ::1],
        below: cython.float[:, :, ::1],
        indices: cython.int[:, ::1],
        lists: cython.int[:, ::1],
        lines: cython.float[:, :, ::1],
        gains: cython.const[cython.float][::1],
        decays: cython.const[cython.float][::1],
    ) -> None:
        self.points, self.masks, self.errors, self.below = points, masks, errors, below
        self.indices, self.lists, self.pixel_masks, self.phase = indices, lists, pixel_masks, phase
        self.above, self.others, self.columns, self.rights = lines[0], lines[1], lines[2], lines[3]
        self.rows, self.axes, self.count = points.shape[0], points.shape[1], points.shape[2]
        for axis in range(4):
            self.gains[axis], self.decays[axis] = gains[axis], decays[axis]

    def count_entries(self, counts: cython.int[::1]) -> None:
        """Add up how often each entry stands in every fourth row."""
        with cython.nogil:
            for y in range((self.rows + 3) // 4):
                for at in range(self.count):
                    counts[self.indices[4 * y, at]] += 1

    def set_errors(
        self,
        entries: cython.const[cython.float][:, ::1],
        first: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
        only_fixed: cython.bint,
    ) -> None:
        """Compute u for some rows. Free pixels can get 0, as if they were still exact."""
        with cython.nogil:
            for y in range(first, stop):
                for axis in range(self.axes):
                    self.set_row(y, axis, cython.address(entries[0, axis]), True)
                    out = cython.address(self.errors[y, axis, 0])
                    lists = cython.address(self.lists[y, 0])
                    for at in range(self.count if only_fixed else 0):
                        out[at] *= lists[at] == FIXED

    def sweep(
        self,
        candidates: cython.const[cython.float][:, :, ::1],
        surcharge: cython.float,
        is_first: cython.bint,
    ) -> None:
        """Visit every free pixel. Unless it is the first time, its right neighbour has chosen.

        A list is long, or with three axes may be short.
        """
        lists: cython.p_const_float = cython.address(candidates[0, 0, 0])
        steps: cython.Py_ssize_t = self.count // STRIPS
        with cython.nogil:
            self.start_pass()
            for y in range(self.rows):
                self.start_row(y)
                # The second half of a strip must see what has become of the start of the next.
                for half in range(2):
                    first, stop = half * (steps // 2), steps if half else steps // 2
                    self.look_right(y, first, stop)
                    # The sizes are spelt out, so that the compiler makes a loop for each.
                    if candidates.shape[2] == VECTOR:
                        self.choose(y, first, stop, 3, VECTOR, lists, surcharge, is_first)
                    elif self.axes == 3:
                        self.choose(y, first, stop, 3, 2 * VECTOR, lists, surcharge, is_first)
                    else:
                        self.choose(y, first, stop, 4, 2 * VECTOR, lists, surcharge, is_first)
                self.finish_row(y)

    def add_gradient(
        self,
        entries: cython.const[cython.float][:, ::1],
        less_points: cython.bint,
        roots: cython.const[cython.float][:, ::1],
        totals: cython.double[:, :, ::1],
    ) -> None:
        """Add to `totals` half the gradient by each entry, and each pixel's own curvature.

        Each pixel's error is scaled by `roots`. Without the points, the gradient is the Hessian
        times `entries`. Afterwards the errors must be set again.
        """
        steps: cython.Py_ssize_t = self.count // STRIPS
        with cython.nogil:
            for y in range(self.rows):
                for axis in range(self.axes):
                    self.set_row(y, axis, cython.address(entries[0, axis]), less_points)
                    for at in range(self.count):
                        self.errors[y, axis, at] *= roots[y, at]
            self.start_pass()
            for y in range(self.rows):
                self.start_row(y)
                self.look_right(y, 0, steps)
                for axis in range(self.axes):
                    self.add_row(
                        y, axis, cython.address(roots[y, 0]), cython.address(totals[0, axis, 0])
                    )
                self.finish_row(y)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def set_row(
        self,
        y: cython.Py_ssize_t,
        axis: cython.int,
        entries: cython.p_const_float,
        less_points: cython.bint,
    ) -> cython.void:
        out, indices = cython.address(self.errors[y, axis, 0]), cython.address(self.indices[y, 0])
        points, masks = cython.address(self.points[y, axis, 0]), self.block_masks(y, axis)
        share: cython.float = less_points
        for at in range(self.count):
            out[at] = entries[4 * indices[at]]
        for at in range(self.count):
            out[at] = (out[at] - points[at] * share) * masks[at]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def block_masks(self, y: cython.Py_ssize_t, axis: cython.int) -> cython.p_float:
        """The fourth axis is luminance too, and shares the first one's mask."""
        return cython.address(self.masks[(y + self.phase) >> 2, axis % 3, 0])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def start_pass(self) -> cython.void:
        """Blur upwards from the last row, so that each row knows what lies below it."""
        for axis in range(self.axes):
            for at in range(self.count):
                self.above[axis, at] = self.below[self.rows - 1, axis, at] = 0
        for y in range(self.rows - 1, 0, -1):
            for axis in range(self.axes):
                values = cython.address(self.errors[y, axis, 0])
                before = cython.address(self.below[y, axis, 0])
                after = cython.address(self.below[y - 1, axis, 0])
                carry_on(values, before, self.decays[axis], self.count, after)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def start_row(self, y: cython.Py_ssize_t) -> cython.void:
        for axis in range(self.axes):
            others, above = (
                cython.address(self.others[axis, 0]),
                cython.address(self.above[axis, 0]),
            )
            columns = cython.address(self.columns[axis, 0])
            below = cython.address(self.below[y, axis, 0])
            errors = cython.address(self.errors[y, axis, 0])
            for at in range(self.count):
                others[at] = total = above[at] + below[at]
                columns[at] = total + errors[at]
            blur_into_strips(columns, self.count // STRIPS, self.decays[axis], self.lefts[axis])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def look_right(
        self, y: cython.Py_ssize_t, first: cython.Py_ssize_t, stop: cython.Py_ssize_t
    ) -> cython.void:
        for axis in range(self.axes):
            columns = cython.address(self.columns[axis, 0])
            rights = cython.address(self.rights[axis, 0])
            if stop * STRIPS == self.count or stop < RUN_UP:
                extend_right(columns, self.count)
            blur_from_right(columns, first, stop, self.decays[axis], rights)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def finish_row(self, y: cython.Py_ssize_t) -> cython.void:
        for axis in range(self.axes):
            above, errors = (
                cython.address(self.above[axis, 0]),
                cython.address(self.errors[y, axis, 0]),
            )
            carry_on(errors, above, self.decays[axis], self.count, above)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def choose(
        self,
        y: cython.Py_ssize_t,
        first: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
        axes: cython.int,
        length: cython.int,
        candidates: cython.p_const_float,
        surcharge: cython.float,
        is_first: cython.bint,
    ) -> cython.void:
        """Take some steps along the strips: find the targets, choose, and pass the errors on."""
        step = cython.declare(Step)
        points = cython.declare(cython.float[16][4])
        masks = cython.declare(cython.float[16][4])
        others = cython.declare(cython.float[16][4])
        lefts = cython.declare(cython.float[16][4])
        errors = cython.declare(cython.float[16][4])
        taken = cython.declare(cython.float[16][5])
        places = cython.declare(cython.int[16])
        indices, lists = cython.address(self.indices[y, 0]), cython.address(self.lists[y, 0])
        upper = cython.address(self.indices[max(y - 1, 0), 0])
        pixel_masks = cython.address(self.pixel_masks[y, 0])
        last: cython.Py_ssize_t = self.count - STRIPS
        for axis in range(axes):
            for lane in range(STRIPS):
                lefts[axis][lane] = self.lefts[axis][lane]
        for number in range(first, stop):
            at: cython.Py_ssize_t = number * STRIPS
            for axis in range(axes):
                gain = self.gains[axis]
                row_masks, row_points = (
                    self.block_masks(y, axis),
                    cython.address(self.points[y, axis, 0]),
                )
                row_others, rights = (
                    cython.address(self.others[axis, 0]),
                    cython.address(self.rights[axis, 0]),
                )
                row_errors = cython.address(self.errors[y, axis, 0])
                for lane in range(STRIPS):
                    mask = masks[axis][lane] = row_masks[at + lane]
                    points[axis][lane], others[axis][lane] = (
                        row_points[at + lane],
                        row_others[at + lane],
                    )
                    errors[axis][lane] = row_errors[at + lane]
                    own = mask * mask if axis % 3 else pixel_masks[at + lane]
                    weight = step.weights[axis][lane] = own + gain * mask * mask + TINY
                    around = lefts[axis][lane] + rights[at + lane] + others[axis][lane]
                    step.targets[axis][lane] = points[axis][lane] - gain * mask * around / weight
            before, after = indices + max(at - STRIPS, 0), indices + min(at + STRIPS, last)
            all_fixed: cython.int = FIXED
            for lane in range(STRIPS):
                step.beside[0][lane] = before[lane]
                step.beside[1][lane] = upper[at + lane] if is_first else after[lane]
                all_fixed &= lists[at + lane]
            if all_fixed != FIXED:
                find_cheapest(
                    candidates, lists + at, length, axes, cython.address(step), surcharge, places
                )
                for lane in range(STRIPS):
                    for axis in range(axes):
                        taken[axis][lane] = candidates[places[lane] + axis * length]
                    taken[4][lane] = candidates[places[lane] + 5 * length]
                for lane in range(STRIPS):
                    entry, old = cython.cast(cython.int, taken[4][lane]), indices[at + lane]
                    indices[at + lane] = old if lists[at + lane] == FIXED else entry
                for axis in range(axes):
                    for lane in range(STRIPS):
                        error = (taken[axis][lane] - points[axis][lane]) * masks[axis][lane]
                        errors[axis][lane] = (
                            errors[axis][lane] if lists[at + lane] == FIXED else error
                        )
            for axis in range(axes):
                decay = self.decays[axis]
                row_errors = cython.address(self.errors[y, axis, at])
                columns = cython.address(self.columns[axis, at])
                for lane in range(STRIPS):
                    row_errors[lane] = errors[axis][lane]
                for lane in range(STRIPS):
                    columns[lane] = column = others[axis][lane] + errors[axis][lane]
                    lefts[axis][lane] = decay * (lefts[axis][lane] + column)
        for axis in range(axes):
            for lane in range(STRIPS):
                self.lefts[axis][lane] = lefts[axis][lane]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_row(
        self,
        y: cython.Py_ssize_t,
        axis: cython.int,
        roots: cython.p_const_float,
        totals: cython.p_double,
    ) -> cython.void:
        """Add one axis of a row to `totals`, which has eight values for each entry."""
        lefts = cython.declare(cython.float[16])
        slopes, curvatures = (
            cython.address(self.rights[axis, 0]),
            cython.address(self.others[axis, 0]),
        )
        columns, errors = (
            cython.address(self.columns[axis, 0]),
            cython.address(self.errors[y, axis, 0]),
        )
        masks, pixel_masks = self.block_masks(y, axis), cython.address(self.pixel_masks[y, 0])
        indices = cython.address(self.indices[y, 0])
        gain, decay = self.gains[axis], self.decays[axis]
        for lane in range(STRIPS):
            lefts[lane] = self.lefts[axis][lane]
        for number in range(self.count // STRIPS):
            for lane in range(STRIPS):
                slopes[number * STRIPS + lane] += lefts[lane]
            for lane in range(STRIPS):
                lefts[lane] = decay * (lefts[lane] + columns[number * STRIPS + lane])
        for at in range(self.count):
            mask = masks[at]
            own = mask * mask if axis % 3 else pixel_masks[at]
            blurred = gain * mask * (slopes[at] + columns[at])
            slopes[at] = (own * errors[at] / (mask + TINY) + blurred) * roots[at]
        for at in range(self.count):
            mask = masks[at]
            own = mask * mask if axis % 3 else pixel_masks[at]
            curvatures[at] = (own + gain * mask * mask) * roots[at] * roots[at]
        for at in range(self.count):
            totals[8 * indices[at]] += slopes[at]
            totals[8 * indices[at] + 1] += curvatures[at]
