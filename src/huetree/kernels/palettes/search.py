# build: avx2
# cython: infer_types=True
"""The exact nearest palette entry, from short lists of candidates that are made on first use.

Space is cut into cells. A cell lists the few entries that can be nearest somewhere in it, picked
from the list of the coarse cell round it. An opaque point is offered opaque entries only.

A list is five planes (four axes, then the entries' numbers), each of whole vectors. Its *handle* is
one integer, so that a hash table's slot holds it: where it starts, then its length, in vectors.
"""

import cython
import numpy as np
from cython.cimports.huetree.kernels.palettes.batches import (
    BATCH,
    LANES,
    PLACE_MASK,
    Batch,
    rank_of,
    slot_of,
    squared_distance,
)
from cython.cimports.huetree.kernels.palettes.records import MANHATTAN, OPAQUE, WITH_ALPHA
from cython.cimports.libc.math import fabsf, sqrtf
from cython.cimports.libc.string import memset

# A key has 9 bits for each colour axis, which runs from -REACH to REACH, and 5 for transparency.
REACH = cython.declare(cython.const[cython.float], 512.0)
ALPHA_WIDTH = cython.declare(cython.const[cython.float], 8.0)
# A coarse cell is 4 fine ones wide: its key lacks the two low bits of each axis.
COARSE_KEY = cython.declare(cython.const[cython.uint], 0xE7F3F9FC)
LENGTH_BITS = cython.declare(cython.const[cython.int], 10)
LENGTH_MASK = cython.declare(cython.const[cython.uint], 1023)
# A slot's top bit tells a coarse cell from the fine one with the same key.
HANDLE_MASK = cython.declare(cython.const[cython.uint], 0x7FFFFFFF)
# Lists are padded with points this far away, which are never nearest.
FAR = cython.declare(cython.const[cython.float], 1e6)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def start_of(handle: cython.uint) -> cython.uint:
    return (handle >> LENGTH_BITS) * LANES


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def length_of(handle: cython.uint) -> cython.int:
    return (handle & LENGTH_MASK) * LANES


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def cell_of(
    batch: cython.pointer[Batch], at: cython.Py_ssize_t, scale: cython.float
) -> cython.uint:
    """The key of a point's fine cell. Soft points start at 4, so no coarse cell has both kinds."""
    clear: cython.float = batch.axis[3][at]
    key: cython.uint = 4 + cython.cast(cython.int, clear / ALPHA_WIDTH) if clear > 0 else 0
    for axis in range(3):
        key = key << 9 | cython.cast(cython.int, (batch.axis[axis][at] + REACH) * scale)
    return key


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def is_soft(key: cython.uint) -> cython.bint:
    return key >> 27 != 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def greatest_lead(
    entry: cython.p_const_float,
    rival: cython.p_const_float,
    length: cython.int,
    width: cython.float,
    depth: cython.float,
) -> cython.float:
    """How much nearer to `entry` than to `rival` a point can get by leaving its cell's centre.

    The difference of two squared distances is linear in the point, so a corner gains most.
    """
    lead: cython.float = fabsf(entry[0] - rival[0]) + fabsf(entry[length] - rival[length])
    lead = width * (lead + fabsf(entry[2 * length] - rival[2 * length]))
    return lead + depth * fabsf(entry[3 * length] - rival[3 * length])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def distance_to(
    entry: cython.p_const_float,
    length: cython.int,
    x: cython.float,
    y: cython.float,
    z: cython.float,
    w: cython.float,
    metric: cython.int,
) -> cython.float:
    if metric == WITH_ALPHA:
        return squared_distance(entry, length, x, y, z, w)
    x, y, z = x - entry[0], y - entry[length], z - entry[2 * length]
    return fabsf(x) + fabsf(y) + fabsf(z) if metric == MANHATTAN else x * x + y * y + z * z


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def least_rank(
    entries: cython.p_const_float,
    length: cython.int,
    count: cython.int,
    x: cython.float,
    y: cython.float,
    z: cython.float,
    w: cython.float,
    metric: cython.int,
) -> cython.int:
    place: cython.int
    least: cython.int = 0x7FFFFFFF
    # The mask changes nothing, but tells the compiler that no scalar tail is needed.
    for place in range(count & ~(LANES - 1)):
        distance = distance_to(entries + place, length, x, y, z, w, metric)
        least = min(least, rank_of(distance, place))
    return least


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def nearest_place(
    entries: cython.p_const_float,
    length: cython.int,
    count: cython.int,
    x: cython.float,
    y: cython.float,
    z: cython.float,
    w: cython.float,
    metric: cython.int,
) -> cython.int:
    """The first place, among `count` of a list, that holds a nearest entry."""
    # A rank has room for 64 places, so a longer list is taken in parts.
    if count <= PLACE_MASK + 1:
        return least_rank(entries, length, count, x, y, z, w, metric) & PLACE_MASK
    best: cython.int = 0x7FFFFFFF
    place: cython.int = 0
    start: cython.int
    for start in range(0, count, 64):
        part: cython.int = min(count - start, 64)
        rank: cython.int = least_rank(entries + start, length, part, x, y, z, w, metric)
        if rank | PLACE_MASK < best:
            best, place = rank | PLACE_MASK, start + (rank & PLACE_MASK)
    return place


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def scan(
    lists: cython.p_const_float,
    found: cython.p_uint,
    batch: cython.pointer[Batch],
    count: cython.Py_ssize_t,
    metric: cython.int,
) -> cython.void:
    """Replace each point's list in `found` by where its nearest entry's number lies."""
    for at in range(count):
        start: cython.uint = start_of(found[at])
        length: cython.int = length_of(found[at])
        x, y, z, w = batch.axis[0][at], batch.axis[1][at], batch.axis[2][at], batch.axis[3][at]
        found[at] = (
            start + 4 * length + nearest_place(lists + start, length, length, x, y, z, w, metric)
        )


def nearest_in(
    planes: cython.p_const_float, length: cython.int, count: cython.int, point: cython.p_const_float
) -> cython.int:
    """The nearest of centres that move, by trying the first `count`, which is of whole vectors."""
    return nearest_place(planes, length, count, point[0], point[1], point[2], 0, OPAQUE)


@cython.cfunc
def typical_spacing(entries: cython.const[cython.float][:, ::1]) -> cython.float:
    """The harmonic mean, over a few entries, of the distance to the nearest other one."""
    samples: cython.Py_ssize_t = min(entries.shape[0], 24)
    closeness: cython.float = 0.0
    for sample in range(samples):
        entry: cython.p_const_float = cython.address(
            entries[sample * entries.shape[0] // samples, 0]
        )
        least: cython.float = 64 * 64
        for other in range(entries.shape[0]):
            x, y, z, w = entries[other, 0], entries[other, 1], entries[other, 2], entries[other, 3]
            distance: cython.float = squared_distance(entry, 1, x, y, z, w)
            least = min(least, distance) if distance > 0 else least
        closeness += 1 / sqrtf(least)
    return samples / closeness


@cython.final
@cython.cclass
class Search:
    """A search among `entries`, a `(K, 4)` array of points, for one thread.

    A cell is `coarseness` times as wide as entries lie apart. The search has `2 ** slot_bits`
    slots for them, at least 2,048. Neither changes an answer.
    """

    def __init__(
        self,
        entries: cython.const[cython.float][:, ::1],
        coarseness: cython.float,
        slot_bits: cython.int,
        manhattan: cython.bint = False,
    ) -> None:
        count: cython.Py_ssize_t = entries.shape[0]
        length: cython.Py_ssize_t = (count + LANES - 1) // LANES * LANES
        self.slot_bits = slot_bits
        self.longest = 5 * length
        self.slots = np.zeros((1 << slot_bits, 2), np.uint32)
        store = np.empty((2 * BATCH + 3) * self.longest + (32 << slot_bits), np.float32)
        # No vector is to straddle two lines of the cache.
        self.lists = store[-store.ctypes.data // 4 % LANES :]
        self.margins = np.empty(length, np.float32)
        self.passed = np.empty(length + 1, np.int32)

        self.lists[: self.longest] = FAR
        opaque: cython.Py_ssize_t = 0
        for entry in range(count):
            for axis in range(4):
                self.lists[axis * length + entry] = entries[entry, axis]
            self.lists[4 * length + entry] = entry
            self.passed[opaque] = entry
            opaque += entries[entry, 3] == 0
        self.metric = MANHATTAN if manhattan else OPAQUE if opaque == count else WITH_ALPHA
        self.cells, self.filled = 0, self.longest
        self.full_list = length // LANES
        self.opaque_list = self.copy_passed(self.full_list, opaque) if opaque else self.full_list
        self.reserved = self.filled
        self.width = max(typical_spacing(entries) * coarseness, 2.0)

    def label(self, points: cython.const[cython.float][:, ::1], labels: cython.int[::1]) -> None:
        """Fill `labels` with the nearest entry of each point."""
        batch = cython.declare(Batch)
        with cython.nogil:
            for block in range((points.shape[0] + BATCH - 1) // BATCH):
                start: cython.Py_ssize_t = block * BATCH
                count: cython.Py_ssize_t = min(BATCH, points.shape[0] - start)
                for at in range(count):
                    for axis in range(4):
                        batch.axis[axis][at] = points[start + at, axis]
                self.find(cython.address(batch), count, cython.address(labels[start]))

    def find(
        self, batch: cython.pointer[Batch], count: cython.Py_ssize_t, nearest: cython.p_int
    ) -> cython.void:
        """Fill `nearest` for a batch. Each step has its own loop, so that points overlap."""
        keys = cython.declare(cython.uint[BATCH])
        room: cython.Py_ssize_t = self.lists.shape[0] - self.filled
        # When the lists or the slots might run out, all cells are forgotten and made again.
        if room < 2 * count * self.longest or 2 * self.cells > self.slots.shape[0]:
            memset(cython.address(self.slots[0, 0]), 0, self.slots.shape[0] * 8)
            self.cells, self.filled = 0, self.reserved

        scale: cython.float = 1 / self.width
        for at in range(count):
            keys[at] = cell_of(batch, at, scale)

        slots: cython.p_uint = cython.address(self.slots[0, 0])
        slot_bits: cython.int = self.slot_bits
        for at in range(count):
            slot: cython.p_uint = slots + 2 * slot_of(keys[at], slot_bits)
            # One comparison rules out both an empty slot and a coarse cell.
            if slot[0] == keys[at] and slot[1] - 1 < HANDLE_MASK:
                keys[at] = slot[1]
            else:
                keys[at] = self.list_of(keys[at], 0)

        # The metric is spelt out so that the compiler makes a loop for each.
        lists: cython.p_float = cython.address(self.lists[0])
        if self.metric == OPAQUE:
            scan(lists, keys, batch, count, OPAQUE)
        elif self.metric == WITH_ALPHA:
            scan(lists, keys, batch, count, WITH_ALPHA)
        else:
            scan(lists, keys, batch, count, MANHATTAN)
        for at in range(count):
            nearest[at] = cython.cast(cython.int, lists[keys[at]])

    def list_of(self, key: cython.uint, level: cython.uint) -> cython.uint:
        """The list of a fine cell (level 0) or a coarse one (1), which the top bit tells apart."""
        slot: cython.uint = slot_of(key + level, self.slot_bits)
        while self.slots[slot, 1]:
            if self.slots[slot, 0] == key and self.slots[slot, 1] >> 31 == level:
                return self.slots[slot, 1] & HANDLE_MASK
            slot = (slot + 1) & (self.slots.shape[0] - 1)
        # Taken now, since the coarse cell may need a slot too.
        self.slots[slot, 0], self.slots[slot, 1] = key, level << 31 | 1
        self.cells += 1
        found: cython.uint
        if level == 0:
            found = self.narrow(self.list_of(key & COARSE_KEY, 1), key, 1)
        else:
            found = self.narrow(self.full_list if is_soft(key) else self.opaque_list, key, 4)
        self.slots[slot, 1] = level << 31 | found
        return found

    def narrow(self, wider: cython.uint, key: cython.uint, span: cython.int) -> cython.uint:
        """List the entries of `wider` that beat the centre's nearest somewhere in the cell."""
        length: cython.int = length_of(wider)
        if length == LANES:
            return wider
        entries: cython.p_float = cython.address(self.lists[start_of(wider)])
        margins: cython.p_float = cython.address(self.margins[0])
        middle: cython.float = span * 0.5
        x: cython.float = ((key >> 18 & 511) + middle) * self.width - REACH
        y: cython.float = ((key >> 9 & 511) + middle) * self.width - REACH
        z: cython.float = ((key & 511) + middle) * self.width - REACH
        w: cython.float = ((key >> 27) + middle - 4) * ALPHA_WIDTH if is_soft(key) else 0
        # A little wider and nearer than in truth, to cover rounding.
        width: cython.float = span * self.width * 1.001
        depth: cython.float = span * ALPHA_WIDTH * 1.001 if is_soft(key) else 0
        nearer: cython.float = 0.9999
        metric: cython.int = self.metric

        best: cython.p_float = entries + nearest_place(entries, length, length, x, y, z, w, metric)
        least: cython.float = distance_to(best, length, x, y, z, w, metric)
        place: cython.int
        for place in range(length):
            entry: cython.p_float = entries + place
            lead: cython.float = 3 * width
            if metric != MANHATTAN:
                lead = greatest_lead(entry, best, length, width, depth)
            margins[place] = distance_to(entry, length, x, y, z, w, metric) * nearer - lead
        passed: cython.p_int = cython.address(self.passed[0])
        count: cython.Py_ssize_t = 0
        for place in range(length):
            passed[count] = place  # written always, since a branch could not be foreseen
            count += margins[place] <= least
        return self.copy_passed(wider, count)

    def copy_passed(self, source: cython.uint, count: cython.Py_ssize_t) -> cython.uint:
        """Make a list of the first `count` places in `passed`, padded with far points."""
        entries: cython.p_float = cython.address(self.lists[start_of(source)])
        stride: cython.Py_ssize_t = length_of(source)
        length: cython.Py_ssize_t = (count + LANES - 1) // LANES * LANES
        copy: cython.p_float = cython.address(self.lists[self.filled])
        passed: cython.p_int = cython.address(self.passed[0])
        place: cython.Py_ssize_t
        for plane in range(4):
            for place in range(LANES):
                copy[(plane + 1) * length - LANES + place] = FAR
        for place in range(count):
            for plane in range(5):
                copy[plane * length + place] = entries[plane * stride + passed[place]]
        found: cython.uint = self.filled // LANES << LENGTH_BITS | length // LANES
        self.filled += 5 * length
        return found
