# build: avx2
# cython: infer_types=True
"""Choosing a frame's indices for their looks and for the LZW codes that they will cost.

The looks are the perceptual optimiser's objective, Σ a e² + gain · uᵀ K u, with the pixels still to
come taken as exact. A pixel may also be a hole, which shows the frame before.

An LZW encoder is an automaton: a symbol either lengthens the current string, or costs a code and
starts a new one. A beam search finds a cheap path through it for a stretch of pixels. The path is
then fed to a copy of the encoder, whose table so stays that of the real one.

A pixel's options fill one vector register, and the search has no branch that depends on them.
"""

import cython
from cython.cimports.libc.string import memset

MAX_CODES = cython.declare(cython.const[cython.int], 4096)
# The empty string, which has a row of its own in the table.
EMPTY = cython.declare(cython.const[cython.int], 4096)
# The options of a pixel, of which the last is the hole, and the pixels that are settled at once.
LANES = cython.declare(cython.const[cython.int], 8)
STRETCH = cython.declare(cython.const[cython.int], 64)
# The levels by which a channel can jump between frames unseen.
UNSEEN_JUMP = cython.declare(cython.const[cython.float], 6.0)
# In codes. A hole wins over the entry that it shows, so that the table learns runs of holes.
HOLE_BONUS = cython.declare(cython.const[cython.float], 0.01)
# Literals would be doubles.
PER_LEVEL = cython.declare(cython.const[cython.float], 1 / 255)
TWO = cython.declare(cython.const[cython.float], 2.0)
ZERO = cython.declare(cython.const[cython.float], 0.0)
NEVER = cython.declare(cython.const[cython.float], 1e30)
# It keeps a blur from fading into slow, subnormal numbers.
TRACE = cython.declare(cython.const[cython.float], 1e-12)
# The marks of a string and one more symbol: they have a code, and so has some longer string.
IS_KNOWN = cython.declare(cython.const[cython.int], 1)
IS_PREFIX = cython.declare(cython.const[cython.int], 2)
# The low bits of a rank, which hold the number of its candidate.
NUMBER_BITS = cython.declare(cython.const[cython.uint], 63)

# A list of entries has rows for Y, X and B, for red, green and blue, and for their numbers.
LIST_ROWS, LIST_LENGTH, WIDEST_BEAM, TABLE_SIZE = 7, 8, 8, 4097 * 256

# A way to paint the stretch so far: its open string, its cost, and the blur of its errors.
Path = cython.struct(string=cython.int, cost=cython.float, left=cython.float[3])
# What a pixel may be: the symbol, its cost alone, and its masked error.
Options = cython.struct(symbols=cython.int[8], costs=cython.float[8], errors=cython.float[8][3])
# What the search needs of a pixel. `above` is the blur of the errors in the rows before.
Pixel = cython.struct(
    point=cython.float[3],
    above=cython.float[3],
    masks=cython.float[3],
    fine=cython.float,
    anchor=cython.int,
    is_pinned=cython.int,
    change=cython.int,
    before=cython.int,
)
Bits = cython.union(real=cython.float, whole=cython.int)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def rank_of(cost: cython.float, number: cython.uint) -> cython.uint:
    """An integer that sorts as the cost does, so that one minimum finds a candidate's number."""
    bits = cython.declare(Bits)
    bits.real = cost
    ordered: cython.uint = bits.whole ^ (bits.whole >> 31 | -0x7FFFFFFF - 1)
    return ordered & ~NUMBER_BITS | number


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def lowest_from(ranks: cython.p_uint, count: cython.int, floor: cython.uint) -> cython.uint:
    """The lowest rank that is no lower than `floor`, or any if there is none."""
    least: cython.uint = ~cython.cast(cython.uint, 0)
    for at in range(count):
        above: cython.uint = ranks[at] - floor
        least = min(least, above)
    return least + floor


@cython.final
@cython.cclass
class StringPainter:
    """Paints bands of frames with one palette. It serves one thread at a time.

    `lists` has the nearest entries of each entry, itself first. `table` is scratch. `beam` is how
    many paths the search keeps.
    """

    lists: cython.const[cython.float][:, :, ::1]
    # For a string and a symbol, the code of the two together, if they are marked as known.
    table: cython.ushort[::1]
    # Two bits for each place in the table. Unlike the table, they fit the cache.
    marks: cython.uint[65552]
    # Where each code is in the table.
    places: cython.int[4096]
    first_code: cython.int
    next_code: cython.int
    string: cython.int
    hole: cython.int
    beam: cython.int
    gains: cython.float[3]
    decays: cython.float[3]
    code_price: cython.float
    flicker_price: cython.float
    most_for_flicker: cython.float

    def __init__(
        self,
        lists: cython.const[cython.float][:, :, ::1],
        table: cython.ushort[::1],
        gains: cython.const[cython.float][::1],
        decays: cython.const[cython.float][::1],
        beam: cython.int,
    ) -> None:
        self.lists, self.table, self.beam = lists, table, min(beam, WIDEST_BEAM)
        for axis in range(3):
            self.gains[axis], self.decays[axis] = gains[axis], decays[axis]
        for symbol in range(256):
            self.table[EMPTY << 8 | symbol] = symbol

    def set_prices(
        self, code: cython.float, flicker: cython.float, most_for_flicker: cython.float
    ) -> None:
        self.code_price, self.flicker_price, self.most_for_flicker = code, flicker, most_for_flicker

    def paint(
        self,
        points: cython.const[cython.float][:, :, ::1],
        fine: cython.const[cython.uchar][:, ::1],
        coarse: cython.const[cython.float][:, :, ::1],
        anchors: cython.const[cython.uchar][:, ::1],
        pinned: cython.const[cython.uchar][:, ::1],
        changes: cython.const[cython.uchar][:, ::1],
        before: cython.const[cython.uchar][:, ::1],
        hole: cython.int,
        bits: cython.int,
        lines: cython.float[:, :, ::1],
        symbols: cython.uchar[:, ::1],
    ) -> None:
        """Fill `symbols`, which are `bits` wide. With a `hole` of -1 there is no frame before.

        A pixel tries the list of its anchor, or if `pinned` only the anchor. It keeps its entry
        from `before` where `changes` is 0. `lines` is `(2, 3, W)` zeros of scratch.
        """
        options = cython.declare(Options[64])
        pixel = cython.declare(Pixel)
        left = cython.declare(cython.float[3])
        width = symbols.shape[1]
        self.hole, self.string = hole, EMPTY
        self.first_code = self.next_code = (1 << bits) + 2
        with cython.nogil:
            for y in range(symbols.shape[0]):
                self.blur_across(lines)
                left[0] = left[1] = left[2] = 0
                for stretch in range((width + STRETCH - 1) // STRETCH):
                    start: cython.Py_ssize_t = stretch * STRETCH
                    length: cython.Py_ssize_t = min(STRETCH, width - start)
                    moved: cython.int = hole < 0
                    for x in range(start, start + length):
                        moved |= changes[y, x]
                    for x in range(start, start + length if moved else start):
                        for axis in range(3):
                            pixel.point[axis] = points[y, axis, x]
                            pixel.above[axis] = lines[1, axis, x]
                            pixel.masks[axis] = coarse[y >> 2, axis, x >> 2]
                        pixel.fine, pixel.change = fine[y, x], changes[y, x]
                        pixel.before = before[y, x]
                        pixel.anchor = anchors[y, x] if pixel.change else pixel.before
                        pixel.is_pinned = pinned[y, x] | (pixel.change == 0)
                        self.list_options(cython.address(pixel), cython.address(options[x - start]))
                    if moved:
                        self.search(options, length, left, cython.address(symbols[y, start]))
                    else:
                        memset(cython.address(symbols[y, start]), hole, length)
                        left[0] = left[1] = left[2] = 0
                    for x in range(start, start + length):
                        self.feed(symbols[y, x])
                for x in range(width):
                    entry = before[y, x] if symbols[y, x] == hole else symbols[y, x]
                    for axis in range(3):
                        error: cython.float = self.lists[entry, axis, 0] - points[y, axis, x]
                        error *= coarse[y >> 2, axis, x >> 2]
                        lines[0, axis, x] = self.decays[axis] * (lines[0, axis, x] + error) + TRACE
            self.clear_table()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def blur_across(self, lines: cython.float[:, :, ::1]) -> cython.void:
        """Spread the first lines, the blur of the rows above, sideways into the second."""
        carry = cython.declare(cython.float[3])
        carry[0] = carry[1] = carry[2] = 0
        for x in range(lines.shape[2]):
            for axis in range(3):
                lines[1, axis, x] = carry[axis] = (
                    self.decays[axis] * carry[axis] + lines[0, axis, x]
                )
        carry[0] = carry[1] = carry[2] = 0
        for x in range(lines.shape[2] - 1, -1, -1):
            for axis in range(3):
                lines[1, axis, x] += carry[axis]
                carry[axis] = self.decays[axis] * (carry[axis] + lines[0, axis, x])

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def list_options(
        self, pixel: cython.pointer[Pixel], out: cython.pointer[Options]
    ) -> cython.void:
        # A copy, which the compiler knows to overlap nothing.
        options = cython.declare(Options)
        near: cython.p_const_float = cython.address(self.lists[pixel.anchor, 0, 0])
        old: cython.p_const_float = cython.address(self.lists[pixel.before, 0, 0])
        weights = cython.declare(cython.float[3])
        pulls = cython.declare(cython.float[3])
        for axis in range(3):
            mask: cython.float = pixel.masks[axis]
            own: cython.float = mask * mask if axis else pixel.fine * PER_LEVEL
            weights[axis] = own + self.gains[axis] * mask * mask
            pulls[axis] = TWO * self.gains[axis] * mask * pixel.above[axis]
        # The less a pixel has changed, the more a jump of its colour shows as flicker.
        calm: cython.float = self.flicker_price / (16 + pixel.change * pixel.change * pixel.change)
        most: cython.float = ZERO if self.hole < 0 else self.most_for_flicker
        lane: cython.int
        for lane in range(LANES):
            jump: cython.float = 0
            for row in range(3, 6):
                jump = max(jump, abs(near[row * LANES + lane] - old[row * LANES]))
            # Twice the excess, or 0. As a maximum, it would keep GCC from vectorising.
            seen: cython.float = jump - UNSEEN_JUMP + abs(jump - UNSEEN_JUMP)
            cost: cython.float = min(calm / TWO * seen, most)
            for axis in range(3):
                error: cython.float = near[axis * LANES + lane] - pixel.point[axis]
                cost += error * (weights[axis] * error + pulls[axis])
                options.errors[axis][lane] = error * pixel.masks[axis]
            symbol = options.symbols[lane] = cython.cast(cython.int, near[6 * LANES + lane])
            is_barred: cython.int = (symbol == self.hole) | pixel.is_pinned & (lane > 0)
            options.costs[lane] = cost + NEVER * is_barred
        if self.hole >= 0:
            cost = NEVER * (pixel.is_pinned & (pixel.anchor != pixel.before))
            cost -= HOLE_BONUS * self.code_price
            for axis in range(3):
                error = old[axis * LANES] - pixel.point[axis]
                cost += error * (weights[axis] * error + pulls[axis])
                options.errors[axis][LANES - 1] = error * pixel.masks[axis]
            options.symbols[LANES - 1], options.costs[LANES - 1] = self.hole, cost
        out[0] = options

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def search(
        self,
        options: cython.pointer[Options],
        length: cython.Py_ssize_t,
        left: cython.p_float,
        symbols: cython.p_uchar,
    ) -> cython.void:
        """Choose the `symbols` of a stretch, and carry the blur of their errors on in `left`."""
        beams = cython.declare(Path[8][2])
        # For each pixel and each path, the number of its candidate: an earlier path and a lane.
        steps = cython.declare(cython.uchar[8][64])
        for path in range(self.beam):
            beams[0][path].string, beams[0][path].cost = self.string, NEVER if path else ZERO
            for axis in range(3):
                beams[0][path].left[axis] = left[axis]
        for at in range(length):
            self.extend(beams[at & 1], options + at, beams[~at & 1], steps[at])
        for axis in range(3):
            left[axis] = beams[length & 1][0].left[axis]
        number: cython.uint = 0
        for at in range(length - 1, -1, -1):
            number = steps[at][number // LANES]
            symbols[at] = options[at].symbols[number % LANES]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def extend(
        self,
        paths: cython.pointer[Path],
        options: cython.pointer[Options],
        following: cython.pointer[Path],
        steps: cython.p_uchar,
    ) -> cython.void:
        """Take the paths one pixel on, the cheapest first.

        Only the cheapest starts new strings. Any other is of use only while its string can grow.
        """
        costs = cython.declare(cython.float[64])
        prefixes = cython.declare(cython.int[64])
        ranks = cython.declare(cython.uint[64])
        growing = cython.declare(cython.uint[64])
        beam: cython.int = self.beam
        path: cython.int
        lane: cython.int
        for path in range(beam):
            string = paths[path].string
            behind: cython.float = paths[path].cost - paths[0].cost
            marks: cython.p_uint = cython.address(self.marks[string << 4])
            code_price: cython.float = NEVER if path else self.code_price
            for lane in range(LANES):
                symbol, at = options.symbols[lane], path * LANES + lane
                mark: cython.int = marks[symbol >> 4] >> 2 * (symbol & 15) & 3
                cost: cython.float = options.costs[lane] + behind
                for axis in range(3):
                    pull: cython.float = TWO * self.gains[axis] * paths[path].left[axis]
                    cost += pull * options.errors[axis][lane]
                costs[at] = cost = cost + (ZERO if mark else code_price)
                prefixes[at] = string if mark else EMPTY
                rank: cython.uint = rank_of(cost, at)
                ranks[at], growing[at] = rank, rank | ~NUMBER_BITS if mark == IS_KNOWN else rank
        lowest: cython.uint = lowest_from(ranks, beam * LANES, 0)
        for path in range(beam):
            if path:
                lowest = lowest_from(growing, beam * LANES, lowest + 1)
            number: cython.uint = lowest & NUMBER_BITS
            steps[path], lane = number, number % LANES
            following[path].string = self.table[prefixes[number] << 8 | options.symbols[lane]]
            following[path].cost = min(costs[number], NEVER)
            for axis in range(3):
                left: cython.float = paths[number // LANES].left[axis] + options.errors[axis][lane]
                following[path].left[axis] = self.decays[axis] * left + TRACE

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def feed(self, symbol: cython.int) -> cython.void:
        """Do with a symbol what `lzw.compress` will."""
        place: cython.int = self.string << 8 | symbol
        if self.string == EMPTY or self.marks[place >> 4] >> 2 * (place & 15) & IS_KNOWN:
            self.string = self.table[place]
            return
        if self.next_code == MAX_CODES:
            self.clear_table()
        else:
            self.table[place], self.places[self.next_code] = self.next_code, place
            self.mark(place, IS_KNOWN)
            if self.string >= self.first_code:
                self.mark(self.places[self.string], IS_PREFIX)
            self.next_code += 1
        self.string = symbol

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def mark(self, place: cython.int, mark: cython.uint) -> cython.void:
        self.marks[place >> 4] |= mark << 2 * (place & 15)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def clear_table(self) -> cython.void:
        memset(self.marks, 0, 64 * self.next_code)
        self.next_code = self.first_code
