# build: avx2
"""Gathering moments in a hashed grid of colours.

The colour cube is cut into 4,096 blocks for opaque colours and as many for the others, and `masks`
says for each which bits tell its cells apart.
A cell has a `sample`, the first real colour that fell in it, and a row of `moments`: its weight and
its sums of red, green, blue and alpha. Sums are integers, so their order never matters. `slots`
has a power of two of entries, each 0 or a cell's number plus 1.
"""

import cython
from cython.cimports.huetree.kernels.palettes.batches import BATCH, slot_of
from cython.cimports.huetree.kernels.palettes.conversion import pack
from cython.cimports.huetree.kernels.palettes.records import Table
from cython.cimports.libc.string import memset

# The blocks of opaque colours come first.
OPAQUE_BLOCKS, BLOCKS = 1 << 12, 2 << 12
BATCH_SIZE = BATCH


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def block_of(color: cython.uint) -> cython.uint:
    see_through: cython.uint = color >> 24 != 255
    return color >> 4 & 0xF | color >> 8 & 0xF0 | color >> 12 & 0xF00 | see_through << 12


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def key_of(color: cython.uint, mask: cython.uint) -> cython.uint:
    """The cell of a colour. Opaque and transparent colours never share one with soft colours."""
    alpha: cython.uint = color >> 24
    kept: cython.uint = alpha & mask >> 24
    visible: cython.uint = alpha != 0
    kept = alpha if alpha == 255 else max(kept, visible)
    return color & mask & 0xFFFFFF | kept << 24


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def slot_for(table: cython.pointer[Table], key: cython.uint) -> cython.uint:
    """The slot that holds the cell with `key`, or else the empty one where it belongs."""
    slot: cython.uint = slot_of(key, table.slot_bits)
    while table.slots[slot] and table.keys[table.slots[slot] - 1] != key:
        slot = (slot + 1) & ((1 << table.slot_bits) - 1)
    return slot


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def cell_of(table: cython.pointer[Table], key: cython.uint, color: cython.uint) -> cython.uint:
    """The number of the cell with `key`, which is founded if it is new."""
    slot: cython.uint = slot_for(table, key)
    if not table.slots[slot]:
        table.keys[table.count], table.samples[table.count] = key, color
        memset(table.moments + 5 * cython.cast(cython.size_t, table.count), 0, 5 * 8)
        table.count += 1
        table.slots[slot] = table.count
    return table.slots[slot] - 1


@cython.cclass
class HistogramTable:
    """A grid over the given arrays, of which `slots` comes zeroed."""

    table: Table
    masks: cython.const[cython.uint][::1]
    slots: cython.uint[::1]
    keys: cython.uint[::1]
    samples: cython.uint[::1]
    moments: cython.longlong[:, ::1]

    def __init__(
        self,
        masks: cython.const[cython.uint][::1],
        slots: cython.uint[::1],
        keys: cython.uint[::1],
        samples: cython.uint[::1],
        moments: cython.longlong[:, ::1],
    ) -> None:
        self.masks = masks
        self.slots, self.keys, self.samples, self.moments = slots, keys, samples, moments
        self.table = Table(
            cython.address(slots[0]),
            len(slots).bit_length() - 1,
            cython.address(keys[0]),
            cython.address(samples[0]),
            cython.address(moments[0, 0]),
            0,
        )

    def __len__(self) -> cython.Py_ssize_t:
        return self.table.count

    def add_pixels(
        self,
        pixels: cython.const[cython.uchar][:, ::1],
        weights: cython.const[cython.ushort][::1],
        skips: cython.const[cython.uchar][::1],
    ) -> cython.Py_ssize_t:
        """Add pixels, of weight 1 where `weights` is empty. Return how many there was room for.

        For each pixel that it takes, a block passes over `skips` others, one less than a power of
        two, and lets the one stand for them.
        """
        colors = cython.declare(cython.uint[BATCH])
        blocks = cython.declare(cython.uint[BATCH])
        taken = cython.declare(cython.uint[BATCH])
        cells = cython.declare(cython.uint[BATCH])
        table: Table = self.table
        masks: cython.p_const_uint = cython.address(self.masks[0])
        moments: cython.longlong[:, ::1] = self.moments
        done: cython.Py_ssize_t = 0
        at: cython.uint
        with cython.nogil:
            while done < pixels.shape[0] and table.count + BATCH <= moments.shape[0]:
                size: cython.uint = min(BATCH, pixels.shape[0] - done)
                pack(cython.address(pixels[done, 0]), pixels.shape[1], size, colors)
                for at in range(size):
                    blocks[at] = block_of(colors[at])
                # The phase varies, or stripes in the image would tilt the sample.
                phase: cython.uint = slot_of(done // BATCH, 16) >> 8 ^ slot_of(done // BATCH, 3)
                count: cython.uint = 0
                for at in range(size):
                    taken[count] = at
                    count += (at + phase) & skips[blocks[at]] == 0
                for at in range(count):
                    color: cython.uint = colors[taken[at]]
                    key: cython.uint = key_of(color, masks[blocks[taken[at]]])
                    cells[at] = cell_of(cython.address(table), key, color)
                for at in range(count):
                    color, cell = colors[taken[at]], cells[at]
                    weight: cython.longlong = skips[blocks[taken[at]]] + 1
                    weight *= weights[done + taken[at]] if weights.shape[0] else 1
                    moments[cell, 0] += weight
                    moments[cell, 1] += weight * (color & 255)
                    moments[cell, 2] += weight * (color >> 8 & 255)
                    moments[cell, 3] += weight * (color >> 16 & 255)
                    moments[cell, 4] += weight * (color >> 24)
                done += size
        self.table = table
        return done

    def add_cells(
        self, samples: cython.const[cython.uint][::1], added: cython.const[cython.longlong][:, ::1]
    ) -> None:
        """Add cells, each where its sample falls. There must be room for them all."""
        table: cython.pointer[Table] = cython.address(self.table)
        moments: cython.longlong[:, ::1] = self.moments
        at: cython.Py_ssize_t
        column: cython.Py_ssize_t
        with cython.nogil:
            for at in range(samples.shape[0]):
                key: cython.uint = key_of(samples[at], self.masks[block_of(samples[at])])
                cell: cython.uint = cell_of(table, key, samples[at])
                for column in range(5):
                    moments[cell, column] += added[at, column]

    def look_up(self, colors: cython.const[cython.uint][::1], cells: cython.int[::1]) -> None:
        """In the finest grid, fill `cells` with each packed colour's cell, or -1 for none."""
        table: Table = self.table
        at: cython.Py_ssize_t
        with cython.nogil:
            for at in range(colors.shape[0]):
                cells[at] = table.slots[slot_for(cython.address(table), colors[at])] - 1


def find_blocks(colors: cython.const[cython.uint][:], blocks: cython.int[::1]) -> None:
    at: cython.Py_ssize_t
    with cython.nogil:
        for at in range(colors.shape[0]):
            blocks[at] = block_of(colors[at])
