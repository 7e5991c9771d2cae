# cython: infer_types=True
"""Finding the last block of a deflate stream (RFC 1951), so that another stream can follow it.

The stream is libdeflate's own output, so it is trusted, and must be followed by `slack()` bytes.
"""

import cython

END_OF_BLOCK = cython.declare(cython.const[cython.int], 256)
STORED = cython.declare(cython.const[cython.int], 0)
DYNAMIC = cython.declare(cython.const[cython.int], 2)
# Among code lengths, these symbols repeat the last length, or give a short or a long run of zeros.
REPEAT = cython.declare(cython.const[cython.int], 16)
LONG_ZERO_RUN = cython.declare(cython.const[cython.int], 18)
# The sizes of the fixed alphabets.
LITERALS = cython.declare(cython.const[cython.int], 288)
DISTANCES = cython.declare(cython.const[cython.int], 32)

Reader = cython.struct(data=cython.p_const_uchar, bit=cython.longlong)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def peek(reader: cython.pointer[Reader]) -> cython.uint:
    """At least the next 25 bits."""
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
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def reversed_bits(code: cython.int, length: cython.int) -> cython.int:
    """Huffman codes are packed from their highest bit, and read from the lowest."""
    result: cython.int = 0
    for place in range(length):
        result = result << 1 | (code >> place) & 1
    return result


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def fixed_length(at: cython.int) -> cython.int:
    """The code lengths of a block without its own: those of the literals, then the distances."""
    if at >= LITERALS:
        return 5
    return 7 if END_OF_BLOCK <= at < 280 else 9 if 144 <= at < END_OF_BLOCK else 8


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def build_table(lengths: cython.p_uchar, count: cython.int, table: cython.p_ushort) -> cython.uint:
    """Fill a table of symbol << 4 | length for canonical codes, and return its index mask."""
    each: cython.int
    length: cython.int
    longest: cython.int = 0
    code: cython.int = 0
    for each in range(count):
        longest = max(longest, lengths[each])
    for length in range(1, longest + 1):
        for each in range(count):
            if lengths[each] == length:
                # A code fills every slot that starts with it, whatever bits follow.
                slot = reversed_bits(code, length)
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
    given = take(reader, 4) + 4
    for at in range(19):
        lengths[order[at]] = take(reader, 3) if at < given else 0
    mask = build_table(lengths, 19, table)
    at = 0
    while at < count:
        length: cython.int = symbol(reader, table, mask)
        repeats: cython.int = 1
        if length == REPEAT:
            length, repeats = lengths[at - 1], take(reader, 2) + 3
        elif length == LONG_ZERO_RUN:
            length, repeats = 0, take(reader, 7) + 11
        elif length > REPEAT:
            length, repeats = 0, take(reader, 3) + 3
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
    literal_count: cython.int = take(reader, 5) + 257 if dynamic else LITERALS
    distance_count: cython.int = take(reader, 5) + 1 if dynamic else DISTANCES
    if dynamic:
        read_lengths(reader, literal_count + distance_count, lengths)
    else:
        for at in range(LITERALS + DISTANCES):
            lengths[at] = fixed_length(at)
    literal_mask = build_table(lengths, literal_count, literals)
    distance_mask = build_table(lengths + literal_count, distance_count, distances)
    while True:
        found = symbol(reader, literals, literal_mask)
        if found == END_OF_BLOCK:
            return
        if found > END_OF_BLOCK:
            # A match: the extra bits of its length, its distance, and that one's extra bits.
            reader.bit += (found - 261) >> 2 if 265 <= found < 285 else 0
            found = symbol(reader, distances, distance_mask)
            reader.bit += max((found >> 1) - 1, 0)


def slack() -> int:
    """How far `peek` may read past the end of the stream."""
    return 4


def last_block(stream: cython.const[cython.uchar][::1]) -> tuple[int, int]:
    """The bits at which the last block starts and ends."""
    reader = cython.declare(Reader, Reader(cython.address(stream[0]), 0))
    start: cython.longlong = 0
    is_last: cython.int = 0
    with cython.nogil:
        while not is_last:
            start = reader.bit
            is_last = take(cython.address(reader), 1)
            kind = take(cython.address(reader), 2)
            if kind == STORED:
                # Stored: from the next whole byte, a length, its complement, and so many bytes.
                reader.bit = (reader.bit + 7) & ~7
                length: cython.int = take(cython.address(reader), 16)
                reader.bit += 16 + 8 * length
            else:
                skip_coded_block(cython.address(reader), kind == DYNAMIC)
    return start, reader.bit
