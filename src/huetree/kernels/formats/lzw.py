# cython: infer_types=True
"""GIF's LZW compression, both ways.

Codes below `1 << bits` are single values. The next two mean "clear the table" and "end", and the
rest stand for strings, each an earlier string and one more value.
"""

import cython
from cython.cimports.libc.string import memmove, memset

CODE_BITS = cython.declare(cython.const[cython.int], 12)
MAX_CODES = cython.declare(cython.const[cython.int], 4096)
# The table of strings is hashed into four times as many slots.
SLOT_BITS = cython.declare(cython.const[cython.int], 14)
# How many times the search for one string may try both of two values.
MAX_FORKS = cython.declare(cython.const[cython.int], 64)
# Strings are copied in steps of one vector register, which may overrun their end.
COPY_STEP = cython.declare(cython.const[cython.int], 16)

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
BitReader = cython.struct(
    next=cython.p_const_uchar, end=cython.p_const_uchar, pending=cython.uint, filled=cython.int
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def put(writer: cython.pointer[BitWriter], code: cython.uint, width: cython.int) -> cython.void:
    writer.pending |= code << writer.filled
    writer.filled += width
    # Storing both bytes, full or not, spares a branch that cannot be predicted.
    target = writer.out + writer.length
    pending, whole = writer.pending, writer.filled >> 3
    writer.length += whole
    writer.pending >>= 8 * whole
    writer.filled &= 7
    target[0], target[1] = pending & 0xFF, pending >> 8 & 0xFF


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def find(slots: cython.p_uint, string: cython.uint, value: cython.uint) -> cython.uint:
    """The slot for a string and one more value. It holds their key and code, or 0 if new."""
    key: cython.uint = string << 8 | value
    golden_ratio: cython.uint = 0x9E3779B1
    # Only the value is multiplied, since each look-up must wait for the string of the last.
    slot: cython.uint = (value * golden_ratio) >> (32 - SLOT_BITS) ^ string << SLOT_BITS - CODE_BITS
    while slots[slot] and slots[slot] >> CODE_BITS != key:
        slot = (slot + 1) & ((1 << SLOT_BITS) - 1)
    return slot


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def extended(slots: cython.p_uint, string: cython.uint, value: cython.uint) -> cython.uint:
    """The code of a string and one more value, or 0 if the table lacks it."""
    return slots[find(slots, string, value)] & (MAX_CODES - 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def remember(
    slots: cython.p_uint, string: cython.uint, value: cython.uint, code: cython.uint
) -> cython.void:
    slots[find(slots, string, value)] = (string << 8 | value) << CODE_BITS | code


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def longest(
    search: cython.pointer[Search], string: cython.uint, at: cython.Py_ssize_t
) -> cython.void:
    """Follow the known strings from `string` on, and note the one that reaches furthest."""
    while at < search.count:
        code = extended(search.slots, string, search.values[at])
        if search.others[at] != search.values[at]:
            other = extended(search.slots, string, search.others[at])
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


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def longest_plain(
    search: cython.pointer[Search], string: cython.uint, at: cython.Py_ssize_t
) -> cython.void:
    """`longest` where no value has a counterpart."""
    while at < search.count:
        code = extended(search.slots, string, search.values[at])
        if not code:
            break
        string = code
        at += 1
    search.string, search.end = string, at


def compressed_bound(count: int) -> int:
    """Room for `count` values: at worst a longest code each, and a few that clear the table."""
    return int((count + count // 16 + 8) * CODE_BITS // 8)


def compress(
    values: cython.const[cython.uchar][::1],
    others: cython.const[cython.uchar][::1],
    bits: cython.int,
    out: cython.uchar[::1],
    period: cython.Py_ssize_t = 0,
) -> cython.Py_ssize_t:
    """Write the codes for `values` of `bits` bits each, and return their length in bytes.

    A value may be swapped for its counterpart in `others`, where that makes a longer string.
    With a `period`, the table is also cleared after every so many values.
    """
    slots = cython.declare(cython.uint[16384])
    writer = cython.declare(BitWriter, BitWriter(cython.address(out[0]), 0, 0, 0))
    search = cython.declare(Search)
    search.values, search.others = cython.address(values[0]), cython.address(others[0])
    search.slots, search.count, search.end = slots, 0, 0
    clear: cython.int = 1 << bits
    width: cython.int = bits + 1
    # Starting full makes the first code a clear code.
    next_code: cython.int = MAX_CODES + 1
    with cython.nogil:
        while search.end < values.shape[0]:
            if search.end == search.count:
                search.count = min(search.end + (period or values.shape[0]), values.shape[0])
                next_code = MAX_CODES + 1
            if next_code > MAX_CODES:
                put(cython.address(writer), clear, width)
                memset(slots, 0, cython.sizeof(slots))
                width, next_code = bits + 1, clear + 2
            if search.others == search.values:
                longest_plain(cython.address(search), values[search.end], search.end + 1)
            else:
                # A copy, so that the recursion does not force the plain search out of registers.
                forking = search
                forking.forks = MAX_FORKS
                longest(cython.address(forking), values[search.end], search.end + 1)
                search.string, search.end = forking.string, forking.end
            put(cython.address(writer), search.string, width)
            if search.end < search.count and next_code < MAX_CODES:
                remember(slots, search.string, values[search.end], next_code)
            if next_code == 1 << width and next_code < MAX_CODES:
                width += 1
            next_code += 1
        put(cython.address(writer), clear + 1, width)
        put(cython.address(writer), 0, 7)  # Flush the last byte.
    return writer.length


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def take(reader: cython.pointer[BitReader], width: cython.int) -> cython.int:
    """The next code, or -1 if the data has ended."""
    while reader.filled < width:
        if reader.next == reader.end:
            return -1
        reader.pending |= reader.next[0] << reader.filled
        reader.next += 1
        reader.filled += 8
    code: cython.int = reader.pending & ((1 << width) - 1)
    reader.pending >>= width
    reader.filled -= width
    return code


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def copy_string(target: cython.p_uchar, source: cython.p_uchar, length: cython.int) -> cython.void:
    copied: cython.int = 0
    while copied < length:
        memmove(target + copied, source + copied, COPY_STEP)
        copied += COPY_STEP


def slack() -> int:
    """How much longer than the values the output of `decompress` must be."""
    return int(MAX_CODES + COPY_STEP)


def decompress(
    codes: cython.const[cython.uchar][::1], bits: cython.int, out: cython.uchar[::1]
) -> cython.Py_ssize_t:
    """Fill `out` up to its slack, and return the number of values, or -1 for an invalid code."""
    if codes.shape[0] == 0:
        return 0
    # Every string has been written once, so the table only says where.
    strings = cython.declare(cython.p_uchar[4096])
    lengths = cython.declare(cython.int[4096])
    first = cython.address(codes[0])
    reader = cython.declare(BitReader, BitReader(first, first + codes.shape[0], 0, 0))
    wanted: cython.Py_ssize_t = out.shape[0] - slack()
    done: cython.Py_ssize_t = 0
    clear: cython.int = 1 << bits
    width: cython.int = bits + 1
    next_code: cython.int = clear + 2
    length: cython.int
    with cython.nogil:
        while done < wanted:
            code = take(cython.address(reader), width)
            target = cython.address(out[done])
            if code == clear:
                width, next_code = bits + 1, clear + 2
                continue
            if code < 0 or code == clear + 1:
                break
            if code >= next_code:
                done = -1
                break
            if code < clear:
                target[0], length = cython.cast(cython.uchar, code), 1
            else:
                source, length = strings[code], lengths[code]
                copy_string(target, source, length)
                # The newest string ends in the first value that was written just now.
                if code == next_code - 1:
                    target[length - 1] = source[length - 1]
            # The next string is this one and whichever value follows it in the output.
            if next_code < MAX_CODES:
                strings[next_code], lengths[next_code] = target, length + 1
                width += next_code == 1 << width
                next_code += 1
            done += length
    return min(done, wanted)
