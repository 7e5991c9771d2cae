"""GIF's LZW compression."""

import cython

MAX_CODES = cython.declare(cython.const[cython.int], 4096)
# The table of strings is hashed into four times as many slots.
SLOT_BITS = cython.declare(cython.const[cython.int], 14)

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


def compress(
    values: cython.const[cython.uchar][::1], bits: cython.int, out: cython.uchar[::1]
) -> cython.Py_ssize_t:
    """Write the codes for `values` of `bits` bits each, and return their length in bytes."""
    slots = cython.declare(cython.uint[16384])
    writer = cython.declare(BitWriter, BitWriter(cython.address(out[0]), 0, 0, 0))
    reset: cython.int = 1 << bits
    width: cython.int = bits + 1
    # Starting full makes the first code a reset.
    next_code: cython.int = MAX_CODES + 1
    at: cython.Py_ssize_t = 0
    slot: cython.uint = 0
    with cython.nogil:
        while at < values.shape[0]:
            if next_code > MAX_CODES:
                put(cython.address(writer), reset, width)
                for slot in range(1 << SLOT_BITS):
                    slots[slot] = 0
                width, next_code = bits + 1, reset + 2
            string: cython.uint = values[at]
            at += 1
            while at < values.shape[0]:
                slot = find(slots, string, values[at])
                if not slots[slot]:
                    slots[slot] = (string << 8 | values[at]) << 12 | (next_code & 0xFFF)
                    break
                string = slots[slot] & 0xFFF
                at += 1
            put(cython.address(writer), string, width)
            if next_code == 1 << width and next_code < MAX_CODES:
                width += 1
            next_code += 1
        put(cython.address(writer), reset + 1, width)
        put(cython.address(writer), 0, 7)
    return writer.length
