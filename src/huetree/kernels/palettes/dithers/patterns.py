# build: avx2
"""Ordered dithering on any palette, and the making of a blue-noise pattern for it.

A colour is turned into a mix of entries, by choosing again and again the one nearest to what is
still owed. The mix is lined up from dark to light, and a threshold pattern picks each pixel's
place in it. A pixel's result thus depends only on its colour and its position.
"""

from array import array

import cython
from cython.cimports.huetree.kernels.palettes.batches import BATCH, Batch, index, slot_of
from cython.cimports.huetree.kernels.palettes.dithers.mixing import Mixer
from cython.cimports.libc.limits import INT_MAX


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def line_up(
    picks: cython.p_const_int,
    size: cython.Py_ssize_t,
    ranks: cython.p_const_int,
    mix: cython.p_ushort,
) -> cython.void:
    """Sort `picks`, which lie a batch apart, by rank into `mix`. Few of them differ."""
    keys = cython.declare(cython.uint[256])
    at: cython.Py_ssize_t
    for at in range(size):
        keys[at] = ranks[picks[at * BATCH]] << 16 | picks[at * BATCH]
    done: cython.Py_ssize_t = 0
    floor: cython.uint = 0
    while done < size:
        # Keys that are already placed wrap round to the top.
        least: cython.uint = 0xFFFFFFFF
        for at in range(size):
            least = min(least, keys[at] - floor)
        key: cython.uint = least + floor
        repeats: cython.int = 0
        for at in range(size):
            repeats += keys[at] == key
        for at in range(done, done + repeats):
            mix[at] = key & 0xFFFF
        done += repeats
        floor = key + 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def pick(
    mixer: Mixer,
    colors: cython.p_const_uint,
    strengths: cython.p_const_float,
    count: cython.Py_ssize_t,
    size: cython.Py_ssize_t,
    limit: cython.float,
    picks: cython.p_int,
) -> cython.void:
    """Fill `size` batches of `picks` with entries whose mean comes close to `colors`."""
    wanted = cython.declare(Batch)
    targets = cython.declare(Batch)
    entries: cython.p_const_float = cython.address(mixer.entries[0, 0])
    turn: cython.Py_ssize_t
    axis: cython.Py_ssize_t
    at: cython.Py_ssize_t
    mixer.prepare(colors, strengths, count, cython.address(wanted))
    targets = wanted
    for turn in range(size):
        chosen: cython.p_int = picks + turn * BATCH
        mixer.choose(cython.address(targets), count, chosen)
        for axis in range(3):
            for at in range(count):
                entry: cython.p_const_float = entries + 4 * chosen[at]
                owed: cython.float = (
                    (targets.axis[axis][at] - entry[axis]) * entry[3] * strengths[at]
                )
                targets.axis[axis][at] = wanted.axis[axis][at] + min(max(owed, -limit), limit)


def paint_pattern(
    pixels: cython.const[cython.uint][:, ::1],
    strengths: cython.const[cython.uchar][:, ::1],
    mixer: Mixer,
    limit: cython.float,
    places: cython.const[cython.uchar][:, ::1],
    ranks: cython.const[cython.int][::1],
    dropped: cython.int,
    known: cython.ulonglong[::1],
    mixes: cython.ushort[:, ::1],
    indices: index[:, ::1],
    used: cython.uchar[::1],
) -> None:
    """Fill `indices`, taking from each mix the place that the square tile `places` names.

    Colours whose `strengths` are 0 are not mixed, and the others lose `dropped` bits a channel, to
    share their mixes. The entries taken are marked in `used`.
    `ranks` orders the entries by lightness. `mixes` holds up to 256 entries for each colour in
    `known`, a cache of a power of two of slots that starts filled with 1. The tile's side is a
    power of two as well.
    """
    colors = cython.declare(cython.uint[BATCH])
    missed = cython.declare(cython.int[BATCH])
    mixed = cython.declare(cython.float[BATCH])
    picked: cython.int[::1] = array("i", [0]) * (BATCH * mixes.shape[1])
    picks: cython.p_int = cython.address(picked[0])
    wrap: cython.Py_ssize_t = places.shape[0] - 1
    slot_bits: cython.int = len(known).bit_length() - 1
    row: cython.Py_ssize_t
    block: cython.Py_ssize_t
    at: cython.Py_ssize_t
    slot: cython.uint
    low_bits: cython.uint = ((1 << dropped) - 1) * 0x010101
    with cython.nogil:
        for row in range(pixels.shape[0]):
            tile_row: cython.p_const_uchar = cython.address(places[row & wrap, 0])
            for block in range((pixels.shape[1] + BATCH - 1) // BATCH):
                start: cython.Py_ssize_t = block * BATCH
                count: cython.Py_ssize_t = min(BATCH, pixels.shape[1] - start)
                misses: cython.Py_ssize_t = 0
                for at in range(count):
                    color: cython.uint = pixels[row, start + at]
                    is_mixed: cython.ulonglong = strengths[row, start + at] > 0
                    if is_mixed:  # The high bits stand in for the low, so black and white stay.
                        color = color & ~low_bits | color >> 8 - dropped & low_bits
                    slot = slot_of(color, slot_bits)
                    if known[slot] == is_mixed << 32 | color:
                        indices[row, start + at] = mixes[slot, tile_row[at & wrap]]
                    else:
                        colors[misses], missed[misses] = color, at
                        mixed[misses] = is_mixed
                        misses += 1
                if misses:
                    pick(mixer, colors, mixed, misses, mixes.shape[1], limit, picks)
                for at in range(misses):
                    slot = slot_of(colors[at], slot_bits)
                    known[slot] = cython.cast(cython.ulonglong, mixed[at]) << 32 | colors[at]
                    mix: cython.p_ushort = cython.address(mixes[slot, 0])
                    line_up(picks + at, mixes.shape[1], cython.address(ranks[0]), mix)
                    indices[row, start + missed[at]] = mix[tile_row[missed[at] & wrap]]
                for at in range(start, start + count):
                    used[indices[row, at]] = 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def lowest_place(
    values: cython.p_const_int, side: cython.Py_ssize_t, flip: cython.int
) -> cython.Py_ssize_t:
    """The first place of the least value in a square or, if `flip` is -1, of the greatest."""
    lowest: cython.int = INT_MAX
    place: cython.Py_ssize_t = 0
    y: cython.Py_ssize_t
    x: cython.Py_ssize_t
    for y in range(side):
        least: cython.int = INT_MAX
        for x in range(side):
            least = min(least, values[y * side + x] ^ flip)
        if least < lowest:
            lowest, place = least, y * side
    while values[place] ^ flip != lowest:
        place += 1
    return place


def move_dots(
    repulsion: cython.const[cython.int][:, ::1],
    energies: cython.int[:, ::1],
    moves: cython.const[cython.int][::1],
    places: cython.int[::1],
) -> None:
    """Void and cluster on a torus. A move of 1 adds a dot at the least energy, -1 takes one away.

    `repulsion` is what a dot at the origin adds to the `energies`, tiled two by two. Its own place
    gets more than all others could give it, so the greatest energy is always that of a dot.
    """
    side: cython.Py_ssize_t = energies.shape[0]
    at: cython.Py_ssize_t
    y: cython.Py_ssize_t
    x: cython.Py_ssize_t
    with cython.nogil:
        for at in range(moves.shape[0]):
            sign: cython.int = moves[at]
            places[at] = lowest_place(cython.address(energies[0, 0]), side, min(sign, 0))
            top: cython.Py_ssize_t = side - places[at] // side
            left: cython.Py_ssize_t = side - places[at] % side
            for y in range(side):
                row: cython.p_int = cython.address(energies[y, 0])
                felt: cython.p_const_int = cython.address(repulsion[top + y, left])
                for x in range(side):
                    row[x] += sign * felt[x]
