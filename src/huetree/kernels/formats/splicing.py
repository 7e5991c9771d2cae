"""Finding the last block of a deflate stream (RFC 1951), so that another stream can follow it.

The stream is libdeflate's own output, so it is trusted, and must be followed by 8 spare bytes.
"""

import cython

MAX_CODE_BITS = cython.declare(cython.const[cython.int], 15)
END_OF_BLOCK = cython.declare(cython.const[cython.int], 256)

Reader = cython.struct(data=cython.p_const_uchar, bit=cython.longlong)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def peek(reader: cython.pointer[Reader]) -> cython.uint:
    at: cython.p_const_uchar = reader.data + (reader.bit >> 3)
    word: cython.uint = at[0] | at[1] << 8 | at[2] << 16 | cython.cast(cython.uint, at[3]) << 24
    return word >> (reader.bit & 7)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def take(reader: cython.pointer[Reader], bits: cython.int) -> cython.int:
    value: cython.int = peek(reader) & ((1 << bits) - 1)
    reader.bit += bits
    return value


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def symbol(reader: cython.pointer[Reader], table: cython.p_ushort, mask: cython.uint) -> cython.int:
    entry: cython.int = table[peek(reader) & mask]
    reader.bit += entry & 15
    return entry >> 4


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def build(lengths: cython.p_uchar, count: cython.int, table: cython.p_ushort) -> cython.uint:
    """Fill a table of symbol << 4 | length for canonical codes, and return its index mask."""
    each: cython.int
    length: cython.int
    place: cython.int
    longest: cython.int = 0
    code: cython.int = 0
    for each in range(count):
        longest = max(longest, lengths[each])
    for length in range(1, longest + 1):
        for each in range(count):
            if lengths[each] == length:
                slot: cython.int = 0
                for place in range(length):
                    slot = slot << 1 | (code >> place) & 1
                while slot < 1 << longest:
                    table[slot] = each << 4 | length
                    slot += 1 << length
                code += 1
        code <<= 1
    return (1 << longest) - 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def read_lengths(
    reader: cython.pointer[Reader], count: cython.int, lengths: cython.p_uchar
) -> cython.void:
    """Read the code lengths of a dynamic block, which are themselves coded."""
    order: cython.int[19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15]
    table = cython.declare(cython.ushort[128])
    at: cython.int
    given: cython.int = take(reader, 4) + 4
    for at in range(19):
        lengths[order[at]] = take(reader, 3) if at < given else 0
    mask: cython.uint = build(lengths, 19, table)
    at = 0
    while at < count:
        length: cython.int = symbol(reader, table, mask)
        repeats: cython.int = 1
        if length > MAX_CODE_BITS:
            repeats = take(reader, 7) + 11 if length == 18 else take(reader, length - 14) + 3
            length = lengths[at - 1] if length == 16 else 0
        for _ in range(repeats):
            lengths[at] = length
            at += 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def skip_coded_block(reader: cython.pointer[Reader], dynamic: cython.bint) -> cython.void:
    lengths = cython.declare(cython.uchar[320])
    literals = cython.declare(cython.ushort[32768])
    distances = cython.declare(cython.ushort[32768])
    at: cython.int
    literal_count: cython.int = take(reader, 5) + 257 if dynamic else 288
    distance_count: cython.int = take(reader, 5) + 1 if dynamic else 32
    if dynamic:
        read_lengths(reader, literal_count + distance_count, lengths)
    else:
        for at in range(320):
            lengths[at] = 5 if at >= 288 else 7 if 256 <= at < 280 else 9 if 144 <= at < 256 else 8
    literal_mask: cython.uint = build(lengths, literal_count, literals)
    distance_mask: cython.uint = build(lengths + literal_count, distance_count, distances)
    while True:
        found: cython.int = symbol(reader, literals, literal_mask)
        if found == END_OF_BLOCK:
            return
        if found > END_OF_BLOCK:
            # A match: the extra bits of its length, its distance, and that one's extra bits.
            reader.bit += (found - 261) >> 2 if 265 <= found < 285 else 0
            found = symbol(reader, distances, distance_mask)
            reader.bit += max((found >> 1) - 1, 0)


def last_block(stream: cython.const[cython.uchar][::1]) -> tuple[int, int]:
    """The bits at which the last block starts and ends."""
    reader = cython.declare(Reader, Reader(cython.address(stream[0]), 0))
    start: cython.longlong = 0
    is_last: cython.int = 0
    with cython.nogil:
        while not is_last:
            start = reader.bit
            is_last = take(cython.address(reader), 1)
            kind: cython.int = take(cython.address(reader), 2)
            if kind == 0:
                # Stored: from the next whole byte, a length, its complement, and so many bytes.
                reader.bit = (reader.bit + 7) & ~7
                length: cython.int = take(cython.address(reader), 16)
                reader.bit += 16 + 8 * length
            else:
                skip_coded_block(cython.address(reader), kind == 2)
    return start, reader.bit
