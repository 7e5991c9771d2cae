"""Removing small areas of a label, each in the way that costs least.

The cost is squared error plus a price for each unit of border. Arrays are flat, with a frame of
the fixed label -1 round the picture, so that every pixel that can change has four neighbours.
"""

import cython
import numpy as np
from cython.cimports.huetree.kernels.palettes.batches import squared_distance
from cython.cimports.libc.math import expf, logf, sqrt

# An area that would have to grow more than this many times over is no detail of its own.
MOST_GROWTH = cython.declare(cython.const[cython.int], 64)
# An area stands clear if the error of losing it is this many times the variance of its ground.
# Only so many of its pixels count, since a large area in a texture is still texture.
CLEAR = cython.declare(cython.const[cython.float], 200.0)
CLEAR_PIXELS = cython.declare(cython.const[cython.int], 24)
# The variance is at least this share of the price of border, and this many times the typical
# squared step between pixels.
FLOOR = cython.declare(cython.const[cython.float], 0.3)
ROUGH = cython.declare(cython.const[cython.float], 13.0)


@cython.final
@cython.cclass
class Specks:
    """Works on `labels` in place. `border` is the price of a unit of border.

    If `strict`, no small area is left, and some grow. If not, none grows, and those that stand
    clear of their ground stay.
    """

    points: cython.const[cython.float][:, ::1]
    entries: cython.const[cython.float][:, ::1]
    labels: cython.int[::1]
    steps: cython.int[4]
    least_area: cython.int
    border: cython.float
    strict: cython.bint
    # The area at hand: its pixels, which carry the current mark.
    members: cython.int[::1]
    size: cython.int
    marks: cython.uint[::1]
    mark: cython.uint
    # Pixels that growth has taken, which no other may take again.
    grown: cython.uchar[::1]
    contacts: cython.int[::1]
    # A binary heap of the pixels that the area could grow into.
    offers: cython.int[::1]
    prices: cython.float[::1]
    offered: cython.Py_ssize_t
    # The middle of the area, as `isolation` found it.
    row: cython.double
    column: cython.double

    def __init__(
        self,
        points: cython.const[cython.float][:, ::1],
        entries: cython.const[cython.float][:, ::1],
        labels: cython.int[::1],
        width: cython.int,
        least_area: cython.int,
        border: cython.float,
        strict: cython.bint,
    ) -> None:
        self.points, self.entries, self.labels = points, entries, labels
        self.steps = [-width, -1, 1, width]
        self.least_area, self.border, self.strict, self.mark = least_area, border, strict, 0
        self.members = np.empty(least_area + 4, np.int32)
        self.marks, self.grown = np.zeros(len(labels), np.uint32), np.zeros(len(labels), np.uint8)
        self.contacts = np.zeros(len(entries), np.int32)
        self.offers = np.empty(4 * len(self.members), np.int32)
        self.prices = np.empty(len(self.offers), np.float32)

    def keep_details(
        self, seeds: cython.const[cython.Py_ssize_t][::1], worth: cython.float, faint: cython.float
    ) -> None:
        """Grow the speck round each seed to a disc, if it stands alone by over a `faint` error.

        Growth may cost `worth` times what the speck's pixels stand out by.
        """
        at: cython.Py_ssize_t
        with cython.nogil:
            for at in range(seeds.shape[0]):
                self.flood(seeds[at], self.least_area)
                label: cython.int = self.labels[seeds[at]]
                if self.size < self.least_area:
                    self.grow(label, worth * self.size * (self.isolation(label) - faint), True)

    def remove(
        self, seeds: cython.const[cython.Py_ssize_t][::1], below: cython.int, may_grow: cython.bint
    ) -> cython.Py_ssize_t:
        """Join or grow the area round each seed, if it has under `below` pixels. Count them."""
        at: cython.Py_ssize_t
        member: cython.Py_ssize_t
        changes: cython.Py_ssize_t = 0
        joined: cython.int = 0
        with cython.nogil:
            for at in range(seeds.shape[0]):
                self.flood(seeds[at], below)
                if self.size >= below:
                    continue
                label: cython.int = self.labels[seeds[at]]
                size: cython.int = self.size
                cost: cython.float = self.cheapest_neighbour(label, cython.address(joined))
                if joined < 0:
                    continue  # an island in transparency
                if not self.strict and self.stands_clear(label, joined):
                    continue
                changes += 1
                if not (may_grow and self.grow(label, cost, False)):
                    for member in range(size):
                        self.labels[self.members[member]] = joined
                        self.grown[self.members[member]] = False
        return changes

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def take(self, pixel: cython.int) -> cython.void:
        self.marks[pixel], self.members[self.size] = self.mark, pixel
        self.size += 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def error(self, pixel: cython.int, label: cython.int) -> cython.float:
        point: cython.p_const_float = cython.address(self.points[pixel, 0])
        entry: cython.p_const_float = cython.address(self.entries[label, 0])
        return squared_distance(entry, 1, point[0], point[1], point[2], 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def flood(self, seed: cython.int, enough: cython.int) -> cython.void:
        side: cython.int
        done: cython.int = 0
        self.mark, self.size = self.mark + 1, 0
        self.take(seed)
        while done < self.size < enough:
            for side in range(4):
                pixel: cython.int = self.members[done] + self.steps[side]
                if self.labels[pixel] == self.labels[seed] and self.marks[pixel] != self.mark:
                    self.take(pixel)
            done += 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cheapest_neighbour(self, label: cython.int, best: cython.p_int) -> cython.float:
        """Set `best` to the neighbouring label that costs least to take, or -1. Return the cost."""
        mean = cython.declare(cython.double[3], [0.0, 0.0, 0.0])
        member: cython.int
        side: cython.int
        axis: cython.int
        kinds: cython.Py_ssize_t = 0
        for member in range(self.size):
            for axis in range(3):
                mean[axis] += self.points[self.members[member], axis] / self.size
            for side in range(4):
                other: cython.int = self.labels[self.members[member] + self.steps[side]]
                if other >= 0 and other != label:
                    self.offers[kinds] = other
                    kinds += self.contacts[other] == 0
                    self.contacts[other] += 1
        least: cython.float = 0.0
        best[0] = -1
        now = squared_distance(
            cython.address(self.entries[label, 0]), 1, mean[0], mean[1], mean[2], 0
        )
        for member in range(kinds):
            other = self.offers[member]
            then = squared_distance(
                cython.address(self.entries[other, 0]), 1, mean[0], mean[1], mean[2], 0
            )
            cost: cython.float = self.size * (then - now) - self.border * self.contacts[other]
            self.contacts[other] = 0
            if best[0] < 0 or cost < least:
                best[0], least = other, cost
        return least

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def stands_clear(self, label: cython.int, ground: cython.int) -> cython.bint:
        """Whether the area differs from `ground` by far more than the pixels round it do."""
        member: cython.int
        side: cython.int
        reach: cython.int
        loss: cython.float = 0
        # A line that runs diagonally goes on beyond its 4-connected piece.
        size: cython.int = self.size
        for member in range(self.size):
            pixel: cython.int = self.members[member]
            loss += self.error(pixel, ground) - self.error(pixel, label)
            for side in range(4):
                corner: cython.int = pixel + self.steps[side // 2 * 3] + self.steps[1 + side % 2]
                size += 2 * (self.labels[corner] == label and self.marks[corner] != self.mark)
        loss *= min(size, CLEAR_PIXELS) / (CLEAR * self.size)
        floor: cython.float = 1 + FLOOR * self.border
        # A geometric mean, so that the few pixels on the edges of neighbours do not count.
        logs: cython.float = 0
        count: cython.int = 0
        for member in range(self.size if loss > floor else 0):
            for side in range(4):
                pixel = self.members[member]
                for reach in range(4):
                    last: cython.p_const_float = cython.address(self.points[pixel, 0])
                    pixel += self.steps[side]
                    if self.labels[pixel] < 0 or self.marks[pixel] == self.mark:
                        break
                    if reach:
                        # A step to another clean colour is no noise, and nor is a steady tint.
                        here: cython.p_const_float = cython.address(self.points[pixel, 0])
                        step = squared_distance(last, 1, here[0], here[1], here[2], 0)
                        logs += logf(1 + min(step, self.error(pixel, self.labels[pixel])))
                        count += 1
        return loss > floor + ROUGH * (expf(logs / max(count, 1)) - 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def isolation(self, label: cython.int) -> cython.float:
        """The least error that `label` would make at eight points just outside a grown disc.

        A pupil is ringed by shades that it could cheaply join, and would fade step by step.
        """
        width: cython.int = self.steps[3]
        member: cython.int
        down: cython.int
        across: cython.int
        self.row = self.column = 0.0
        for member in range(self.size):
            self.row += self.members[member] // width
            self.column += self.members[member] % width
        self.row, self.column = self.row / self.size, self.column / self.size
        least: cython.float = 1e30
        for down in range(-1, 2):
            for across in range(-1, 2):
                reach: cython.double = sqrt(self.least_area / (6.0 if down and across else 3.0))
                y: cython.Py_ssize_t = cython.cast(cython.int, self.row + down * reach + 0.5)
                x: cython.Py_ssize_t = cython.cast(cython.int, self.column + across * reach + 0.5)
                if not (0 <= x < width and 0 <= y * width < self.labels.shape[0]):
                    return 0
                if down or across:
                    least = min(
                        least, self.error(y * width + x, label) * (self.labels[y * width + x] >= 0)
                    )
        return least

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def grow(self, label: cython.int, budget: cython.float, as_disc: cython.bint) -> cython.bint:
        """Take the cheapest or nearest pixels until there are enough, or if too costly none."""
        side: cython.int
        done: cython.int = 0
        most: cython.Py_ssize_t = MOST_GROWTH * cython.cast(cython.Py_ssize_t, self.size)
        self.offered = 0
        while self.size < self.least_area:
            if budget <= 0 or self.size > most:
                return False
            if done < self.size:
                for side in range(4):
                    pixel: cython.int = self.members[done] + self.steps[side]
                    if self.marks[pixel] == self.mark or self.labels[pixel] < 0:
                        continue
                    if self.labels[pixel] == label:
                        self.take(pixel)
                    elif not self.grown[pixel]:
                        down: cython.double = pixel // self.steps[3] - self.row
                        across: cython.double = pixel % self.steps[3] - self.column
                        self.offer(
                            pixel, down**2 + across**2 if as_disc else self.price(pixel, label)
                        )
                done += 1
                continue
            if self.offered == 0:
                return False
            # A pixel only gets cheaper as the area closes round it, and is then offered anew.
            pixel, price = self.offers[0], self.prices[0]
            self.withdraw()
            if self.marks[pixel] != self.mark:
                budget -= self.price(pixel, label) if as_disc else price
                self.take(pixel)
        for done in range(self.size):
            self.labels[self.members[done]], self.grown[self.members[done]] = label, True
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def price(self, pixel: cython.int, label: cython.int) -> cython.float:
        side: cython.int
        borders: cython.int = 0
        for side in range(4):
            beside: cython.int = pixel + self.steps[side]
            if self.marks[beside] == self.mark or self.labels[beside] == label:
                borders -= 1
            elif self.labels[beside] == self.labels[pixel]:
                borders += 1
        rise: cython.float = self.error(pixel, label) - self.error(pixel, self.labels[pixel])
        return rise + self.border * borders

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def offer(self, pixel: cython.int, price: cython.float) -> cython.void:
        place: cython.Py_ssize_t = self.offered
        self.offered += 1
        while place > 0 and self.prices[(place - 1) // 2] > price:
            parent: cython.Py_ssize_t = (place - 1) // 2
            self.offers[place], self.prices[place] = self.offers[parent], self.prices[parent]
            place = parent
        self.offers[place], self.prices[place] = pixel, price

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def withdraw(self) -> cython.void:
        """Take the cheapest offer off the heap."""
        self.offered -= 1
        pixel, price = self.offers[self.offered], self.prices[self.offered]
        place: cython.Py_ssize_t = 0
        while 2 * place + 1 < self.offered:
            child: cython.Py_ssize_t = 2 * place + 1
            child += child + 1 < self.offered and self.prices[child + 1] < self.prices[child]
            if self.prices[child] >= price:
                break
            self.offers[place], self.prices[place] = self.offers[child], self.prices[child]
            place = child
        self.offers[place], self.prices[place] = pixel, price
