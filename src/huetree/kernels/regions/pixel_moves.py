# cython: infer_types=True
"""Moving single pixels across borders where that lowers the error, in up to three dimensions.

Labels are flattened inside a frame of label 0. The ring of a pixel is the 2, 8 or 26 round it, and
a set of them is the bits of an integer. Its neighbours come first in the ring.
"""

import cython
from cython.cimports.huetree.kernels.core.merges import ward_cost
from cython.cimports.huetree.kernels.regions.moves import leaving_gain, transfer

sample = cython.fused_type(cython.uchar, cython.ushort, cython.float, cython.double)

# Pixels that wait to be tried again. Any more are left to the next sweep.
WAITING_PIXELS = cython.declare(cython.const[cython.int], 1024)
# The scan looks for borders in so many pixels at once, as many as a stack array holds well.
RUN = cython.declare(cython.const[cython.int], 256)


@cython.final
@cython.cclass
class PixelMover:
    """Changes `labels` in place, and keeps `moments` true. Its row 0 holds the pixel on trial."""

    labels: cython.int[::1]
    moments: cython.double[:, ::1]
    ring: cython.const[cython.int][::1]
    neighbours: cython.int
    touching: cython.const[cython.int][::1]
    borders: cython.const[cython.int][::1]
    price: cython.double
    bits: cython.int[32]
    strides: cython.const[cython.int][:, ::1]
    margin: cython.int
    least_gain: cython.double
    min_area: cython.double
    gain: cython.double

    def __init__(
        self,
        labels: cython.int[::1],
        moments: cython.double[:, ::1],
        ring: cython.const[cython.int][::1],
        neighbours: cython.int,
        touching: cython.const[cython.int][::1],
        borders: cython.const[cython.int][::1],
        price: cython.double,
        strides: cython.const[cython.int][:, ::1],
        margin: cython.int,
        least_gain: cython.double,
        min_area: cython.double,
    ) -> None:
        """`ring` holds steps in `labels`, whose first pixel comes after a `margin`.

        For each of the ring, `touching` is the set of its own neighbours, and `borders` (or
        none) is the border with it, in whole units of this `price`. `strides` has those with and
        without the frame, by axis.
        """
        self.labels, self.moments, self.ring, self.neighbours = labels, moments, ring, neighbours
        self.touching, self.borders, self.price, self.strides = touching, borders, price, strides
        self.margin, self.least_gain, self.min_area = margin, least_gain, max(min_area, 1)
        moments[0, 0] = 1
        for side in range(ring.shape[0]):
            self.bits[side] = 1 << side

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def find_borders(self, start: cython.int, count: cython.int, found: cython.p_int) -> cython.int:
        """List the pixels of a run that lie on a border. These loops are vectorised."""
        differs = cython.declare(cython.int[256])
        run = cython.address(self.labels[start])
        at: cython.int
        for at in range(count):
            differs[at] = 0
        for side in range(self.neighbours):
            beside = run + self.ring[side]
            for at in range(count):
                differs[at] |= run[at] ^ beside[at]
        listed: cython.int = 0
        for at in range(count):
            found[listed] = start + at
            listed += differs[at] != 0
        return listed

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def unframed(self, at: cython.int) -> cython.int:
        """The pixel's number in the image without its frame."""
        rest: cython.uint = at - self.margin
        pixel: cython.uint = 0
        for axis in range(self.strides.shape[0]):
            stride: cython.uint = self.strides[axis, 0]
            pixel += rest // stride * self.strides[axis, 1]
            rest %= stride
        return pixel + rest

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def border_price(self, here: cython.p_int, label: cython.int) -> cython.double:
        """The price of the border that a pixel would have with `label`, were it not part of it."""
        total: cython.int = 0
        for side in range(self.borders.shape[0]):
            total += self.borders[side] & -(here[self.ring[side]] == label)
        return self.price * total

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def may_leave(self, here: cython.p_int) -> cython.bint:
        """Whether the pixel has neighbours in its region, and they hang together in the ring."""
        alike: cython.int = 0
        for side in range(self.ring.shape[0]):
            alike |= (here[self.ring[side]] == here[0]) << side
        sought: cython.int = alike & ((1 << self.neighbours) - 1)
        # A flood from the lowest bit, until it has all that is sought or stops growing.
        reached: cython.int = sought & -sought
        before: cython.int = 0
        while reached != before and sought & ~reached:
            before = reached
            for side in range(self.ring.shape[0]):
                reached |= self.touching[side] & -((before & self.bits[side]) != 0)
            reached &= alike
        return sought != 0 and not sought & ~reached

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def try_move(self, here: cython.p_int) -> cython.bint:
        """Move the pixel on trial to the best region beside it, if that pays and it may leave."""
        own, width = here[0], self.moments.shape[1]
        pixel, source = cython.address(self.moments[0, 0]), cython.address(self.moments[own, 0])
        if source[0] - 1 < self.min_area:
            return False
        leaving = leaving_gain(pixel, source, width) - self.border_price(here, own)
        best_gain, best, tried = self.least_gain, own, own
        for side in range(self.neighbours):
            label = here[self.ring[side]]
            if (label == own) | (label == tried) | (label == 0):
                continue
            cost = ward_cost(pixel, cython.address(self.moments[label, 0]), width)
            gain, tried = leaving - cost + self.border_price(here, label), label
            if gain > best_gain:
                best_gain, best = gain, label
        if best == own or not self.may_leave(here):
            return False
        transfer(pixel, source, cython.address(self.moments[best, 0]), width)
        here[0] = best
        self.gain += best_gain
        return True


def sweep(
    mover: PixelMover,
    values: cython.const[sample][:, ::1],
    origin: cython.double,
    span: cython.double,
    start: cython.int,
    stop: cython.int,
) -> cython.double:
    """Try the pixels from `start` to `stop`. Return the fall in error and price of border."""
    waiting = cython.declare(cython.int[1024])
    scale: cython.double = 1 / span
    # The moves of one call are bounded, so that it stays short.
    allowance: cython.int = stop - start
    first: cython.int = start
    with cython.nogil:
        while first < stop:
            count: cython.int = mover.find_borders(first, min(RUN, stop - first), waiting)
            first += RUN
            while count:
                count -= 1
                at = waiting[count]
                here = cython.address(mover.labels[at])
                if not here[0]:
                    continue
                pixel = mover.unframed(at)
                for band in range(values.shape[1]):
                    mover.moments[0, 1 + band] = (values[pixel, band] - origin) * scale
                if not mover.try_move(here):
                    continue
                allowance -= 1
                if allowance > 0 and count + mover.neighbours <= WAITING_PIXELS:
                    # The border has moved, so it is followed at once to the pixels now beside it.
                    for side in range(mover.neighbours):
                        waiting[count] = other = at + mover.ring[side]
                        is_open: cython.bint = (start <= other) & (other < min(first, stop))
                        count += is_open & (mover.labels[other] != here[0])
    return mover.gain
