# build: avx2
"""Giving each pixel its nearest entry, with a cache of the colours met before."""

import cython
from cython.cimports.huetree.kernels.palettes.batches import BATCH, Batch, index, slot_of
from cython.cimports.huetree.kernels.palettes.conversion import decode, pack, premultiply, to_space
from cython.cimports.huetree.kernels.palettes.search import Search


def paint_nearest(
    pixels: cython.const[cython.uchar][:, ::1],
    curve: cython.const[cython.float][::1],
    space: cython.int,
    dropped: cython.uint,
    search: Search,
    cache: cython.ulonglong[::1],
    indices: index[::1],
    used: cython.uchar[::1],
) -> None:
    """Fill `indices`, and mark the entries that it names in `used`.

    The `dropped` bits of a packed colour are set to their middle, so that more colours are known.
    `cache` has a power of two of slots, each an index << 32 | a colour. It starts filled with 1,
    which is no packed colour.
    """
    colors = cython.declare(cython.uint[BATCH])
    slots = cython.declare(cython.uint[BATCH])
    missed = cython.declare(cython.int[BATCH])
    nearest = cython.declare(cython.int[BATCH])
    batch = cython.declare(Batch)
    middle: cython.uint = dropped >> 1 & dropped
    slot_bits: cython.int = len(cache).bit_length() - 1
    block: cython.Py_ssize_t
    at: cython.Py_ssize_t
    with cython.nogil:
        for block in range((pixels.shape[0] + BATCH - 1) // BATCH):
            start: cython.Py_ssize_t = block * BATCH
            count: cython.Py_ssize_t = min(BATCH, pixels.shape[0] - start)
            pack(cython.address(pixels[start, 0]), pixels.shape[1], count, colors)
            for at in range(count):
                colors[at] = colors[at] & ~dropped | (middle if colors[at] else 0)
                slots[at] = slot_of(colors[at], slot_bits)
            # Misses are gathered without a branch, which the processor could not foresee.
            misses: cython.Py_ssize_t = 0
            for at in range(count):
                cached: cython.ulonglong = cache[slots[at]]
                indices[start + at] = cached >> 32
                missed[misses] = at
                misses += cython.cast(cython.uint, cached) != colors[at]
            for at in range(misses):
                colors[at] = colors[missed[at]]
            decode(colors, misses, cython.address(curve[0]), cython.address(batch))
            to_space(cython.address(batch), misses, space)
            if pixels.shape[1] % 2 == 0:
                premultiply(cython.address(batch), misses, space)
            search.find(cython.address(batch), misses, nearest)
            for at in range(misses):
                cached = nearest[at]
                cache[slots[missed[at]]] = cached << 32 | colors[at]
                indices[start + missed[at]] = cached
                used[cached] = 1
