"""GIF's LZW compression."""

import cython

MAX_CODES = cython.declare(cython.const[cython.int], 4096)
# The table of strings is hashed into four times as many slots.
SLOT_BITS = cython.declare(cython.const[cython.int], 14)
# How many times the search for one string may try both of two values.
MAX_FORKS = cython.declare(cython.const[cython.int], 64)

Search = cython.struct(
    values=cython.p_const_uchar,
    others=cython.p_const_uchar,
    count=cython.Py_ssize_t,
    slots=cython.p_uint,
    forks=cython.int,
    string=cython.uint,
    end=cython.Py_ssize_t,
)
BitWriter = cython.struct(
    out=cython.p_uchar, length=cython.Py_ssize_t, pending=cython.uint, filled=cython.int
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def put(writer: cython.pointer[BitWriter], code: cython.uint, width: cython.int) -> cython.void:
    writer.pending |= code << writer.filled
    writer.filled += width
    while writer.filled >= 8:
        writer.out[writer.length] = writer.pending & 0xFF
        writer.length += 1
        writer.pending >>= 8
        writer.filled -= 8


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def find(slots: cython.p_uint, prefix: cython.uint, value: cython.uint) -> cython.uint:
    """The slot for a string and one more value. It holds key << 12 | code, or 0 if they are new."""
    key: cython.uint = prefix << 8 | value
    golden_ratio: cython.uint = 0x9E3779B1
    slot: cython.uint = (key * golden_ratio) >> (32 - SLOT_BITS)
    while slots[slot] and slots[slot] >> 12 != key:
        slot = (slot + 1) & ((1 << SLOT_BITS) - 1)
    return slot


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def longest(
    search: cython.pointer[Search], string: cython.uint, at: cython.Py_ssize_t
) -> cython.void:
    """Follow the known strings from `string` on, and note the one that reaches furthest."""
    while at < search.count:
        code: cython.uint = search.slots[find(search.slots, string, search.values[at])] & 0xFFF
        if search.others[at] != search.values[at]:
            other: cython.uint = search.slots[find(search.slots, string, search.others[at])] & 0xFFF
            if other and not code:
                code = other
            elif other and search.forks > 0:
                search.forks -= 1
                longest(search, other, at + 1)
        if not code:
            break
        string = code
        at += 1
    if at >= search.end:
        search.string, search.end = string, at


def compress(
    values: cython.const[cython.uchar][::1],
    others: cython.const[cython.uchar][::1],
    bits: cython.int,
    out: cython.uchar[::1],
) -> cython.Py_ssize_t:
    """Write the codes for `values` of `bits` bits each, and return their length in bytes.

    A value may be swapped for its counterpart in `others`, where that makes a longer string.
    """
    slots = cython.declare(cython.uint[16384])
    writer = cython.declare(BitWriter, BitWriter(cython.address(out[0]), 0, 0, 0))
    search = cython.declare(Search)
    search.values, search.others = cython.address(values[0]), cython.address(others[0])
    search.slots, search.count, search.end = slots, values.shape[0], 0
    reset: cython.int = 1 << bits
    width: cython.int = bits + 1
    # Starting full makes the first code a reset.
    next_code: cython.int = MAX_CODES + 1
    slot: cython.uint
    with cython.nogil:
        while search.end < search.count:
            if next_code > MAX_CODES:
                put(cython.address(writer), reset, width)
                for slot in range(1 << SLOT_BITS):
                    slots[slot] = 0
                width, next_code = bits + 1, reset + 2
            at: cython.Py_ssize_t = search.end
            search.forks = MAX_FORKS
            longest(cython.address(search), values[at], at + 1)
            put(cython.address(writer), search.string, width)
            if search.end < search.count and next_code < MAX_CODES:
                slot = find(slots, search.string, values[search.end])
                slots[slot] = (search.string << 8 | values[search.end]) << 12 | next_code
            if next_code == 1 << width and next_code < MAX_CODES:
                width += 1
            next_code += 1
        put(cython.address(writer), reset + 1, width)
        put(cython.address(writer), 0, 7)
    return writer.length
