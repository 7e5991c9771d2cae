# build: avx2
# cython: infer_types=True
"""Choosing a frame's indices for their looks and for the LZW codes that they will cost.

The looks are the perceptual optimiser's objective, Σ a e² + gain · uᵀ K u, with the pixels still to
come taken as exact. A pixel may also be a hole, which shows the frame before.

An LZW encoder is an automaton: a symbol either lengthens the current string, or costs a code and
starts a new one. A beam search finds a cheap path through it for a stretch of pixels. The path is
then fed to a copy of the encoder, whose table so stays that of the real one.
"""

import cython

MAX_CODES = cython.declare(cython.const[cython.int], 4096)
# The entries that a pixel tries, and the pixels that are settled at once.
CHOICES = cython.declare(cython.const[cython.int], 8)
STRETCH = cython.declare(cython.const[cython.int], 64)
# The levels by which a channel can jump between frames unseen.
UNSEEN_JUMP = cython.declare(cython.const[cython.float], 6.0)
ZERO = cython.declare(cython.const[cython.float], 0.0)
NEVER = cython.declare(cython.const[cython.float], 1e30)

# A list of entries has rows for Y, X and B, for red, green and blue, and for their numbers.
LIST_ROWS, LIST_LENGTH, TABLE_SIZE = 7, 8, 256 * 4096

# A way to paint the stretch so far: its open string, its cost, and the blur of its errors.
Path = cython.struct(string=cython.int, cost=cython.float, left=cython.float[3])
# What a pixel may be, with the hole last: the symbol, its cost alone, and its masked error.
Options = cython.struct(symbols=cython.int[9], costs=cython.float[9], errors=cython.float[9][3])


@cython.final
@cython.cclass
class StringPainter:
    """Paints bands of frames with one palette. It serves one thread at a time.

    `lists` has the nearest entries of each entry, itself first. `table` starts as zeros. `beam` is
    how many paths the search keeps, up to 4.
    """

    lists: cython.const[cython.float][:, :, ::1]
    # For a symbol and a string, the code of the two together, or 0.
    table: cython.ushort[::1]
    places: cython.int[4096]
    is_prefix: cython.uchar[4096]
    first_code: cython.int
    next_code: cython.int
    string: cython.int
    hole: cython.int
    beam: cython.int
    gains: cython.float[3]
    decays: cython.float[3]
    code_price: cython.float
    flicker_price: cython.float

    def __init__(
        self,
        lists: cython.const[cython.float][:, :, ::1],
        table: cython.ushort[::1],
        gains: cython.const[cython.float][::1],
        decays: cython.const[cython.float][::1],
        beam: cython.int,
        code_price: cython.float,
        flicker_price: cython.float,
    ) -> None:
        self.lists, self.table, self.beam = lists, table, min(beam, 4)
        self.code_price, self.flicker_price = code_price, flicker_price
        for axis in range(3):
            self.gains[axis], self.decays[axis] = gains[axis], decays[axis]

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
        beams = cython.declare(Path[4][2])
        # For each pixel of the stretch and each path: the path that it continues, and its symbol.
        steps = cython.declare(cython.int[4][64])
        options = cython.declare(Options)
        masks = cython.declare(cython.float[3])
        width = symbols.shape[1]
        self.hole, self.string = hole, -1
        self.first_code = self.next_code = (1 << bits) + 2
        with cython.nogil:
            for y in range(symbols.shape[0]):
                self.blur_across(lines)
                paths: cython.pointer[Path] = beams[0]
                for axis in range(3):
                    paths[0].left[axis] = 0
                for stretch in range((width + STRETCH - 1) // STRETCH):
                    start: cython.Py_ssize_t = stretch * STRETCH
                    length: cython.Py_ssize_t = min(STRETCH, width - start)
                    moved: cython.int = hole < 0
                    for at in range(length):
                        moved |= changes[y, start + at]
                    paths[0].string, paths[0].cost = max(self.string, 0), 0
                    count: cython.int = 1
                    for at in range(length if moved else 0):
                        x = start + at
                        for axis in range(3):
                            masks[axis] = coarse[y >> 2, axis, x >> 2]
                        self.list_options(
                            cython.address(points[y, 0, x]),
                            cython.address(lines[1, 0, x]),
                            width,
                            fine[y, x],
                            masks,
                            anchors[y, x],
                            pinned[y, x],
                            changes[y, x],
                            before[y, x],
                            cython.address(options),
                        )
                        following: cython.pointer[Path] = beams[paths == beams[0]]
                        count = self.extend(
                            paths, count, cython.address(options), following, steps[at]
                        )
                        paths = following
                    path: cython.int = 0
                    for at in range(length - 1, -1, -1):
                        step: cython.int = steps[at][path] if moved else hole
                        symbols[y, start + at], path = step & 255, step >> 8
                    for axis in range(0 if moved else 3):
                        paths[0].left[axis] = 0
                    for at in range(length):
                        self.feed(symbols[y, start + at])
                for x in range(width):
                    entry = before[y, x] if symbols[y, x] == hole else symbols[y, x]
                    for axis in range(3):
                        error = self.lists[entry, axis, 0] - points[y, axis, x]
                        total = lines[0, axis, x] + error * coarse[y >> 2, axis, x >> 2]
                        # The trace keeps the blur from fading into slow, subnormal numbers.
                        lines[0, axis, x] = self.decays[axis] * total + cython.cast(
                            cython.float, 1e-12
                        )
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
        self,
        point: cython.p_const_float,
        above: cython.p_const_float,
        stride: cython.Py_ssize_t,
        fine: cython.float,
        masks: cython.p_const_float,
        anchor: cython.int,
        is_pinned: cython.bint,
        change: cython.int,
        before: cython.int,
        options: cython.pointer[Options],
    ) -> cython.void:
        is_first: cython.bint = self.hole < 0
        if change == 0 and not is_first:
            anchor, is_pinned = before, True
        near: cython.p_const_float = cython.address(self.lists[anchor, 0, 0])
        old: cython.p_const_float = cython.address(self.lists[before, 0, 0])
        # The less a pixel has changed, the more a jump of its colour shows as flicker.
        calm: cython.float = 0 if is_first else self.flicker_price / (16 + change * change * change)
        # Without a bound, a pixel would never follow a slow fade.
        most: cython.float = 3 * self.code_price
        costs = cython.declare(cython.float[8])
        place: cython.int
        for place in range(CHOICES):
            jump: cython.float = 0
            for row in range(3, 6):
                apart: cython.float = near[row * CHOICES + place] - old[row * CHOICES]
                jump = max(jump, max(apart, -apart))
            symbol = options.symbols[place] = cython.cast(cython.int, near[6 * CHOICES + place])
            is_barred: cython.bint = (symbol == self.hole) | (is_pinned & (place > 0))
            costs[place] = NEVER if is_barred else min(calm * max(jump - UNSEEN_JUMP, ZERO), most)
        is_open: cython.bint = not is_first and (not is_pinned or anchor == before)
        hole_cost: cython.float = 0 if is_open else NEVER
        for axis in range(3):
            mask, gain, value = masks[axis], self.gains[axis], point[axis * stride]
            own: cython.float = mask * mask if axis else fine / 255
            weight, pull = own + gain * mask * mask, 2 * gain * mask * above[axis * stride]
            for place in range(CHOICES):
                error: cython.float = near[axis * CHOICES + place] - value
                costs[place] += error * (weight * error + pull)
                options.errors[axis][place] = error * mask
            error = old[axis * CHOICES] - value
            hole_cost += error * (weight * error + pull)
            options.errors[axis][CHOICES] = error * mask
        for place in range(CHOICES):
            options.costs[place] = costs[place]
        options.symbols[CHOICES], options.costs[CHOICES] = max(self.hole, 0), hole_cost

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def extend(
        self,
        paths: cython.pointer[Path],
        count: cython.int,
        options: cython.pointer[Options],
        following: cython.pointer[Path],
        steps: cython.p_int,
    ) -> cython.int:
        """Take the paths one pixel on, the cheapest first. Return how many are worth keeping.

        Only the cheapest path starts new strings. One that costs a code more can gain nothing.
        """
        totals = cython.declare(cython.float[9][4])
        worthy = cython.declare(cython.int[10])
        costs = cython.declare(cython.float[37])
        strings = cython.declare(cython.int[37])
        origins = cython.declare(cython.int[37])
        place: cython.int
        path: cython.int
        at: cython.int
        for path in range(count):
            for place in range(CHOICES + 1):
                totals[path][place] = paths[path].cost + options.costs[place]
            for axis in range(3):
                pull: cython.float = 2 * self.gains[axis] * paths[path].left[axis]
                for place in range(CHOICES + 1):
                    totals[path][place] += pull * options.errors[axis][place]
        least: cython.float = NEVER
        for place in range(CHOICES + 1):
            least = min(least, totals[0][place])
        # Lists are gathered without branches, which the processor could not foresee.
        choices: cython.int = 0
        for place in range(CHOICES + 1):
            worthy[choices] = place
            choices += totals[0][place] <= least + self.code_price
        found: cython.int = 0
        for at in range(choices):
            place = worthy[at]
            symbol = options.symbols[place]
            longer = cython.address(self.table[symbol * MAX_CODES])
            string: cython.int = longer[paths[0].string]
            costs[found] = totals[0][place] + self.code_price * (string == 0)
            strings[found], origins[found] = string if string else symbol, place
            found += 1
            for path in range(1, count):
                strings[found] = string = longer[paths[path].string]
                costs[found], origins[found] = totals[path][place], path << 8 | place
                found += string != 0

        bound: cython.float = NEVER
        kept: cython.int = 0
        while kept < self.beam:
            best: cython.int = 0
            least = costs[0]
            for at in range(1, found):
                best = at if costs[at] < least else best
                least = min(least, costs[at])
            if least >= bound:
                break
            path, place = origins[best] >> 8, origins[best] & 255
            following[kept].string, following[kept].cost = strings[best], least
            for axis in range(3):
                left = paths[path].left[axis] + options.errors[axis][place]
                following[kept].left[axis] = self.decays[axis] * left + cython.cast(
                    cython.float, 1e-12
                )
            steps[kept] = path << 8 | options.symbols[place]
            costs[best] = NEVER
            if kept == 0:
                bound, alive = least + self.code_price, cython.cast(cython.int, 0)
                for at in range(found):
                    is_alive: cython.int = (costs[at] < bound) & self.is_prefix[strings[at]]
                    costs[alive], strings[alive], origins[alive] = (
                        costs[at],
                        strings[at],
                        origins[at],
                    )
                    alive += is_alive
                found, costs[alive] = alive, NEVER
            kept += 1
        return kept

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def feed(self, symbol: cython.int) -> cython.void:
        """Do with a symbol what `lzw.compress` will."""
        place: cython.int = symbol * MAX_CODES + max(self.string, 0)
        if self.string >= 0:
            if self.table[place]:
                self.string = self.table[place]
                return
            if self.next_code == MAX_CODES:
                self.clear_table()
            else:
                self.table[place], self.places[self.next_code] = self.next_code, place
                self.is_prefix[self.string] = 1
                self.next_code += 1
        self.string = symbol

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def clear_table(self) -> cython.void:
        for code in range(self.first_code, self.next_code):
            self.table[self.places[code]] = self.is_prefix[self.places[code] % MAX_CODES] = 0
        self.next_code = self.first_code
