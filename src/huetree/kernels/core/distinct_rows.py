# cython: infer_types=True
"""Numbering the distinct rows of bytes, which may be pixels of any type and number of bands."""

import cython


def number_rows(
    rows: cython.const[cython.uchar][:, ::1],
    table: cython.int[::1],
    distinct: cython.uchar[:, ::1],
    count: cython.int,
    numbers: cython.int[::1],
) -> cython.int:
    """Add new rows to `distinct[:count]`, number every row from 1, and return the new count.

    `table` is a hash table of those numbers. Its size is a power of two, and it is never full.
    """
    width = rows.shape[1]
    last = table.shape[0] - 1
    golden_ratio: cython.ulonglong = 0x9E3779B97F4A7C15
    with cython.nogil:
        for at in range(rows.shape[0]):
            mixed: cython.ulonglong = 0
            for byte in range(width):
                mixed = (mixed + rows[at, byte]) * golden_ratio
            numbers[at] = (mixed >> 32) & last
        # With the slots known beforehand, the processor can fetch several at once.
        for at in range(rows.shape[0]):
            slot = numbers[at]
            while table[slot]:
                differs: cython.int = 0
                for byte in range(width):
                    differs |= rows[at, byte] ^ distinct[table[slot] - 1, byte]
                if not differs:
                    break
                slot = (slot + 1) & last
            if not table[slot]:
                for byte in range(width):
                    distinct[count, byte] = rows[at, byte]
                count += 1
                table[slot] = count
            numbers[at] = table[slot]
    return count
