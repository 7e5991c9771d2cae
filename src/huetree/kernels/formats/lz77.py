# cython: infer_types=True
"""Deflate's matches, and the cheapest way through them (optimal parsing).

A token is `item << 16 | distance`. An item is a literal byte, or 256 plus the length of a match.
"""

import cython

WINDOW = cython.declare(cython.const[cython.int], 32768)
SHORTEST = cython.declare(cython.const[cython.int], 3)
LONGEST = cython.declare(cython.const[cython.int], 258)
MATCH = cython.declare(cython.const[cython.int], 256)
# Odd, and of mixed bits: the base of a polynomial hash, whose top bits are a slot.
BASE = cython.declare(cython.const[cython.uint], 0x9E3779B1)
# The hashes and the costs that are still needed are kept in rings, with these masks.
HASH_RING = cython.declare(cython.const[cython.int], 65535)
COST_RING = cython.declare(cython.const[cython.int], 511)
# A run repeats so many bytes at most: one pixel of 16-bit RGBA.
LONGEST_PERIOD = cython.declare(cython.const[cython.int], 8)
# A match is tried a little short, and if `thorough` one of over CUT_FROM bytes by up to MOST_CUT.
CUT_FROM = cython.declare(cython.const[cython.int], 12)
MOST_CUT = cython.declare(cython.const[cython.int], 24)
NEVER = cython.declare(cython.const[cython.ulonglong], 0x7FFFFFFFFFFFFFFF)
# The mark on the first match of each place.
FIRST = cython.declare(cython.const[cython.uint], 0x80000000)
ONES = cython.declare(cython.const[cython.ulonglong], 0x0101010101010101)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def word(at: cython.p_const_uchar) -> cython.ulonglong:
    """Eight bytes, the first lowest. Compilers make one load of this."""
    low: cython.ulonglong = at[0] | at[1] << 8 | at[2] << 16
    low |= cython.cast(cython.ulonglong, at[3]) << 24
    low |= cython.cast(cython.ulonglong, at[4]) << 32
    low |= cython.cast(cython.ulonglong, at[5]) << 40
    low |= cython.cast(cython.ulonglong, at[6]) << 48
    return low | cython.cast(cython.ulonglong, at[7]) << 56


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def shared_length(
    here: cython.p_const_uchar, distance: cython.int, length: cython.int, most: cython.int
) -> cython.int:
    """How many bytes, of which `length` are known to, equal those `distance` before them."""
    while length < most:
        different = word(here + length) ^ word(here + length - distance)
        if different:
            # Count the whole bytes below the lowest bit that is set.
            below: cython.ulonglong = (different - 1) & ~different
            length += cython.cast(cython.int, (below >> 7 & ONES) * ONES >> 56)
            break
        length += 8
    return min(length, most)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def slot(
    hashes: cython.p_uint, at: cython.int, size: cython.int, power: cython.uint
) -> cython.uint:
    """The hash of `size` bytes, from those of all bytes before their start and their end."""
    return (hashes[(at + size) & HASH_RING] - hashes[at & HASH_RING] * power) >> (
        14 if size == SHORTEST else 16
    )


def find_matches(
    data: cython.const[cython.uchar][::1],
    start: cython.int,
    sizes: cython.const[cython.int][::1],
    latest: cython.ushort[:, ::1],
    ring: cython.uint[::1],
    matches: cython.uint[::1],
) -> cython.Py_ssize_t:
    """For each place from `start` on, list the nearest match of at least each of `sizes` bytes.

    `latest` has a hash table for each size. Together they are a trie in which each node holds the
    latest place with its bytes. A place moves on to the next size only when another takes its node.
    The first table is four rows long. `data` ends in 512 bytes of padding.

    A match is `length << 16 | distance`, and a place with none has one of distance 0. Return their
    number.
    """
    level: cython.int
    levels: cython.int = sizes.shape[0]
    deepest: cython.int = sizes[levels - 1]
    end: cython.int = data.shape[0] - 512
    powers = cython.declare(cython.uint[32])
    # What each level last found, so that the rest of a match is not compared again.
    distances = cython.declare(cython.int[32])
    ends = cython.declare(cython.int[32])
    for level in range(levels):
        powers[level], distances[level], ends[level] = 1, 0, 0
        for _ in range(sizes[level]):
            powers[level] *= BASE
    hashes, text = cython.address(ring[0]), cython.address(data[0])
    total: cython.Py_ssize_t = 0
    hashed: cython.int = 0
    at: cython.int = 0
    with cython.nogil:
        while at < end:
            hashed = max(hashed, at)
            while hashed < at + deepest:
                before: cython.uint = hashes[hashed & HASH_RING]
                hashes[(hashed + 1) & HASH_RING] = (before + text[hashed]) * BASE
                hashed += 1
            first = total
            matches[first] = SHORTEST << 16
            best: cython.int = 0
            nearest: cython.int = 0
            most: cython.int = min(LONGEST, end - at)
            for level in range(levels):
                size, table = sizes[level], cython.address(latest[level + 3 if level else 0, 0])
                own = slot(hashes, at, size, powers[level])
                if best >= size:
                    table[own] = at
                    continue
                if best:
                    table[slot(hashes, at - nearest, size, powers[level])] = at - nearest
                distance: cython.int = (at - table[own]) & 65535
                table[own] = at
                if not 0 < distance <= min(at, WINDOW):
                    break
                known: cython.int = max(ends[level] - at, 0) if distance == distances[level] else 0
                length = shared_length(text + at, distance, known, most)
                if length < size:
                    break
                best, nearest = length, distance
                distances[level], ends[level] = distance, at + length
                matches[total] = length << 16 | distance
                total += 1
            matches[first] |= FIRST
            total = max(total, first + 1) if at >= start else 0
            at += 1
            if nearest <= LONGEST_PERIOD and best > deepest:
                # Within a run, every place has the same nearest match.
                stop: cython.int = at + shared_length(text + at, nearest, best - 1, end - at)
                while at < stop - deepest:
                    matches[total] = FIRST | min(stop - at, LONGEST) << 16 | nearest
                    total += at >= start
                    at += 1
    return total


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def least(one: cython.ulonglong, other: cython.ulonglong) -> cython.ulonglong:
    return one if one < other else other


def parse(
    data: cython.const[cython.uchar][::1],
    bounds: cython.const[cython.int][::1],
    matches: cython.const[cython.uint][::1],
    item_costs: cython.const[cython.ulonglong][:, ::1],
    distance_costs: cython.const[cython.ulonglong][:, ::1],
    distance_symbols: cython.const[cython.uchar][::1],
    tokens: cython.uint[::1],
    thorough: cython.bint,
) -> cython.Py_ssize_t:
    """Write the cheapest tokens for the blocks between `bounds`, and return their number.

    A cost lies in the upper 32 bits, above its item's token, so the least sum names its own token.
    The distance 0 and the lengths below 3 must cost too much to be chosen.
    """
    # The least cost from each of the next places to the end, twice over so that none wraps round.
    ring = cython.declare(cython.ulonglong[1024])
    at: cython.Py_ssize_t
    length: cython.Py_ssize_t
    block: cython.Py_ssize_t
    for at in range(1024):
        ring[at] = 0
    start, end = bounds[0], bounds[bounds.shape[0] - 1]
    unread: cython.Py_ssize_t = matches.shape[0]
    chosen: cython.uint = 0
    count: cython.Py_ssize_t = 0
    best: cython.ulonglong = NEVER
    at = end - 1
    with cython.nogil:
        for block in range(bounds.shape[0] - 2, -1, -1):
            items = cython.address(item_costs[block, 0])
            lengths, far = items + MATCH, cython.address(distance_costs[block, 0])
            first: cython.Py_ssize_t = bounds[block]
            while at >= first:
                rest = cython.address(ring[at & COST_RING])
                unread -= 1
                match: cython.uint = matches[unread]
                distance: cython.Py_ssize_t = match & 65535
                longest: cython.Py_ssize_t = match >> 16 & 511
                way: cython.ulonglong = rest[longest] + lengths[longest]
                if longest == LONGEST and match & FIRST and best == NEVER:
                    # Deep in a run there is nothing to weigh, and no wait for the next place.
                    way += far[distance_symbols[distance]] + distance
                    rest[0] = rest[COST_RING + 1] = way >> 32 << 32
                    chosen = tokens[at - start] = cython.cast(cython.uint, way)
                    at -= 1
                    continue
                if longest < LONGEST:
                    for length in range(1, 4):
                        way = least(way, rest[longest - length] + lengths[longest - length])
                    if thorough and longest > CUT_FROM and not match & FIRST:
                        nearer: cython.Py_ssize_t = matches[unread - 1] >> 16 & 511
                        for length in range(max(nearer + 1, longest - MOST_CUT), longest - 3):
                            way = least(way, rest[length] + lengths[length])
                best = least(best, way + far[distance_symbols[distance]] + distance)
                best = least(best, rest[1] + items[data[at]])
                if chosen >> 16 > MATCH + SHORTEST:
                    # The next place's match may reach back here, though a nearer one hid it.
                    distance, length = chosen & 65535, min((chosen >> 16) - MATCH + 1, LONGEST)
                    if distance <= at and data[at] == data[at - distance]:
                        way = rest[length] + lengths[length] + far[distance_symbols[distance]]
                        best = least(best, way + distance)
                rest[0] = rest[COST_RING + 1] = best >> 32 << 32
                tokens[at - start] = cython.cast(cython.uint, best)
                # With no branch, as it could not be predicted.
                is_done: cython.ulonglong = match >> 31
                chosen = cython.cast(cython.uint, best & -is_done)
                best = (best | -is_done) & NEVER
                at -= is_done
        at = 0
        while at < end - start:
            chosen = tokens[count] = tokens[at]
            at += max(cython.cast(cython.int, chosen >> 16) - MATCH, 1)
            count += 1
    return count
