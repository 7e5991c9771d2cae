# cython: infer_types=True
"""Deflate's blocks (RFC 1951): where they should end, their Huffman codes, and their bits.

The tokens are those of lz77.py. A histogram has the 286 symbols of the items, and from 288 on the
30 of the distances. A literal counts as one more distance, which has no bits.
"""

import cython
from cython.cimports.libc.math import log2

END_OF_BLOCK = cython.declare(cython.const[cython.int], 256)
ITEMS = cython.declare(cython.const[cython.int], 286)
FIRST_DISTANCE = cython.declare(cython.const[cython.int], 288)
DISTANCES = cython.declare(cython.const[cython.int], 30)
SYMBOLS = cython.declare(cython.const[cython.int], 320)
# What a block's header takes in all, and for each symbol in use, roughly.
HEADER_BITS = cython.declare(cython.const[cython.double], 120)
BITS_PER_CODE = cython.declare(cython.const[cython.double], 4)

Writer = cython.struct(at=cython.p_uchar, pending=cython.ulonglong, bits=cython.int)


def count_symbols(
    tokens: cython.const[cython.uint][::1],
    run: cython.Py_ssize_t,
    item_symbols: cython.const[cython.ushort][::1],
    distance_symbols: cython.const[cython.uchar][::1],
    histograms: cython.int[:, ::1],
    sizes: cython.int[::1],
) -> None:
    """Count the symbols of each `run` of tokens, and the bytes that they stand for."""
    with cython.nogil:
        for row in range(histograms.shape[0]):
            size: cython.int = 0
            for at in range(row * run, min((row + 1) * run, tokens.shape[0])):
                item: cython.int = tokens[at] >> 16
                histograms[row, item_symbols[item]] += 1
                histograms[row, FIRST_DISTANCE + distance_symbols[tokens[at] & 65535]] += 1
                size += max(item - 256, 1)
            sizes[row] = size


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def entropy(
    one: cython.p_int, other: cython.p_int, symbols: cython.int, logs: cython.p_const_float
) -> cython.double:
    """The bits of two histograms under one code. `logs` has n log n for small n."""
    total: cython.int = 0
    bits: cython.double = 0
    for symbol in range(symbols):
        count: cython.int = one[symbol] + other[symbol]
        total += count
        bits += logs[count] if count < 4096 else count * log2(count)
    return total * log2(max(total, 1)) - bits


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def block_bits(one: cython.p_int, other: cython.p_int, logs: cython.p_const_float) -> cython.double:
    used: cython.int = 0
    for symbol in range(SYMBOLS):
        used += one[symbol] + other[symbol] > 0
    bits = entropy(one + FIRST_DISTANCE, other + FIRST_DISTANCE, DISTANCES, logs)
    return bits + entropy(one, other, ITEMS, logs) + HEADER_BITS + BITS_PER_CODE * used


def merge_blocks(
    histograms: cython.int[:, ::1],
    table: cython.const[cython.float][::1],
    alone: cython.double[::1],
    joined: cython.double[::1],
    following: cython.int[::1],
) -> None:
    """Join neighbouring rows while that saves bits, the best pair first. The last row is empty.

    The first row of each block gets its histogram, and in `following` the start of the next.
    """
    row: cython.int
    rows: cython.int = histograms.shape[0] - 1
    first, logs = cython.address(histograms[0, 0]), cython.address(table[0])
    with cython.nogil:
        for row in range(rows):
            own = first + row * SYMBOLS
            following[row] = row + 1
            alone[row] = block_bits(own, first + rows * SYMBOLS, logs)
            joined[row] = block_bits(own, own + SYMBOLS, logs)
        while True:
            most: cython.double = 0
            best: cython.int = -1
            before: cython.int = -1
            previous: cython.int = -1
            row = 0
            while following[row] < rows:
                saving = alone[row] + alone[following[row]] - joined[row]
                if saving > most:
                    most, best, before = saving, row, previous
                previous, row = row, following[row]
            if best < 0:
                break
            for symbol in range(SYMBOLS):
                histograms[best, symbol] += histograms[following[best], symbol]
            alone[best], following[best] = joined[best], following[following[best]]
            own = first + best * SYMBOLS
            joined[best] = block_bits(own, first + following[best] * SYMBOLS, logs)
            if before >= 0:
                joined[before] = block_bits(own, first + before * SYMBOLS, logs)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def code_lengths(
    counts: cython.p_int, symbols: cython.int, limit: cython.int, lengths: cython.p_int
) -> cython.void:
    """Huffman's lengths. Rare symbols count as more common until no length is over `limit`."""
    order = cython.declare(cython.int[288])
    weights = cython.declare(cython.int[576])
    parents = cython.declare(cython.int[576])
    symbol: cython.int
    node: cython.int
    used: cython.int = 0
    for symbol in range(symbols):
        lengths[symbol] = 0
        # Some decoders refuse a code of fewer than two symbols.
        if counts[symbol] or symbols - symbol <= 2 - used:
            node = used
            while node and counts[order[node - 1]] > counts[symbol]:
                order[node] = order[node - 1]
                node -= 1
            order[node] = symbol
            used += 1
    least: cython.int = 1
    while True:
        for node in range(used):
            weights[node] = max(counts[order[node]], least)
        # Leaves and inner nodes each come in order of weight, so two queues do for a heap.
        leaf: cython.int = 0
        inner: cython.int = used
        for node in range(used, 2 * used - 1):
            weights[node] = 0
            for _ in range(2):
                is_leaf: cython.bint = leaf < used and (
                    inner == node or weights[leaf] <= weights[inner]
                )
                child: cython.int = leaf if is_leaf else inner
                leaf, inner = leaf + is_leaf, inner + (not is_leaf)
                weights[node] += weights[child]
                parents[child] = node
        # From the root down, each weight gives way to its depth.
        weights[2 * used - 2] = 0
        for node in range(2 * used - 3, -1, -1):
            weights[node] = weights[parents[node]] + 1
        if weights[0] <= limit:
            break
        least += (least + 1) // 2
    for node in range(used):
        lengths[order[node]] = weights[node]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def canonical_codes(lengths: cython.p_int, symbols: cython.int, codes: cython.p_int) -> cython.void:
    """Each symbol's code, with its bits in the order in which they are written."""
    code: cython.int = 0
    length: cython.int
    for length in range(1, 16):
        for symbol in range(symbols):
            if lengths[symbol] == length:
                codes[symbol] = 0
                for place in range(length):
                    codes[symbol] = codes[symbol] << 1 | (code >> place) & 1
                code += 1
        code <<= 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def put(writer: cython.pointer[Writer], value: cython.ulonglong, bits: cython.int) -> cython.void:
    """Write up to 56 bits. Eight bytes are stored, and the whole ones stay."""
    pending: cython.ulonglong = writer.pending | value << writer.bits
    bits += writer.bits
    at = writer.at
    for place in range(8):
        at[place] = cython.cast(cython.uchar, pending >> 8 * place)
    writer.at, writer.pending, writer.bits = at + (bits >> 3), pending >> (bits & 56), bits & 7


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def write_lengths(writer: cython.pointer[Writer], lengths: cython.p_int) -> cython.void:
    """Write a block's code lengths, which have a run-length code and a Huffman code themselves."""
    order: cython.int[19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15]
    listed = cython.declare(cython.int[320])
    runs = cython.declare(cython.int[320])
    counts = cython.declare(cython.int[19])
    widths = cython.declare(cython.int[19])
    codes = cython.declare(cython.int[19])
    at: cython.int
    items: cython.int = ITEMS
    distances: cython.int = DISTANCES
    while not lengths[items - 1]:
        items -= 1
    while not lengths[FIRST_DISTANCE + distances - 1]:
        distances -= 1
    for at in range(items + distances):
        listed[at] = lengths[at if at < items else at - items + FIRST_DISTANCE]
    for at in range(19):
        counts[at] = codes[at] = 0
    count: cython.int = 0
    at = 0
    while at < items + distances:
        symbol: cython.int = listed[at]
        run: cython.int = 1
        most: cython.int = 138 if not symbol else 6 if at and listed[at - 1] == symbol else 1
        while run < min(most, items + distances - at) and listed[at + run] == symbol:
            run += 1
        if run < 3:
            run = 1
        else:
            symbol = 16 if symbol else 17 if run < 11 else 18
        runs[count] = run << 8 | symbol
        counts[symbol] += 1
        count, at = count + 1, at + run
    code_lengths(counts, 19, 7, widths)
    canonical_codes(widths, 19, codes)
    given: cython.int = 19
    while given > 4 and not widths[order[given - 1]]:
        given -= 1
    put(writer, (items - 257) | (distances - 1) << 5 | (given - 4) << 10, 14)
    for at in range(given):
        put(writer, widths[order[at]], 3)
    for at in range(count):
        symbol, run = runs[at] & 255, runs[at] >> 8
        put(writer, codes[symbol], widths[symbol])
        if symbol >= 16:
            put(writer, run - (11 if symbol == 18 else 3), 7 if symbol == 18 else symbol - 14)


def write_blocks(
    tokens: cython.const[cython.uint][::1],
    bounds: cython.const[cython.int][::1],
    histograms: cython.int[:, ::1],
    item_symbols: cython.const[cython.ushort][::1],
    distance_symbols: cython.const[cython.uchar][::1],
    bases: cython.const[cython.int][::1],
    extra_bits: cython.const[cython.int][::1],
    is_last: cython.bint,
    out: cython.uchar[::1],
) -> cython.Py_ssize_t:
    """Write a block for the tokens between each two `bounds`, and return the number of bytes.

    A symbol's extra bits hold what its item or distance has over its base. Unless the stream
    `is_last`, the header of a stored block follows, which ends on a whole byte.
    """
    lengths = cython.declare(cython.int[320])
    codes = cython.declare(cython.int[320])
    state = cython.declare(Writer, Writer(cython.address(out[0]), 0, 0))
    writer = cython.address(state)
    at: cython.int
    lengths[FIRST_DISTANCE + DISTANCES] = codes[FIRST_DISTANCE + DISTANCES] = 0
    with cython.nogil:
        for block in range(histograms.shape[0]):
            counts = cython.address(histograms[block, 0])
            counts[END_OF_BLOCK] = 1
            code_lengths(counts, ITEMS, 15, lengths)
            code_lengths(counts + FIRST_DISTANCE, DISTANCES, 15, lengths + FIRST_DISTANCE)
            canonical_codes(lengths, ITEMS, codes)
            canonical_codes(lengths + FIRST_DISTANCE, DISTANCES, codes + FIRST_DISTANCE)
            put(writer, 4 | (is_last and block == histograms.shape[0] - 1), 3)
            write_lengths(writer, lengths)
            for at in range(bounds[block], bounds[block + 1]):
                item: cython.int = tokens[at] >> 16
                distance: cython.int = tokens[at] & 65535
                near: cython.int = item_symbols[item]
                far: cython.int = FIRST_DISTANCE + distance_symbols[distance]
                first: cython.ulonglong = codes[near] | (item - bases[near]) << lengths[near]
                second: cython.ulonglong = codes[far] | (distance - bases[far]) << lengths[far]
                bits: cython.int = lengths[near] + extra_bits[near]
                put(writer, first | second << bits, bits + lengths[far] + extra_bits[far])
            put(writer, codes[END_OF_BLOCK], lengths[END_OF_BLOCK])
        put(writer, 0, 0 if is_last else 3)
    return state.at - cython.address(out[0]) + (state.bits > 0)
