"""Deflate with optimal parsing, for the fewest bytes.

The parse and the Huffman codes depend on each other, so they are improved in turn, as in Zopfli.
"""

from typing import Any, NamedTuple

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spans, spread
from huetree.formats.png.deflate import EMPTY_STORED_BLOCK, ZLIB_HEADER
from huetree.kernels.formats import huffman, lz77

WINDOW, PADDING = 1 << 15, 512
# Each place gets its nearest match of at least each of these lengths.
MATCH_SIZES = np.array([3, 4, 6, 8, 12, 16, 24, 32, 48, 64], np.int32)
# A thread takes a part that comes to about this many bytes, within these limits on its input.
PACKED_PART_BYTES, PART_LIMITS = 1 << 18, (1 << 18, 1 << 21)
# The first passes only settle the costs, and take this share of the matches, from the middle.
SAMPLE_PASSES, SAMPLE_SHARE = 3, 0.12
# A symbol that the sample lacks must not be priced out of the rest.
SAMPLE_BITS = 0.5, 11
# Before anything is known: the bits of a length or a distance, and a literal's above its entropy.
# A photo settles either on few matches or on many, so there is a start for each.
FIRST_SYMBOL_BITS, LITERAL_SURCHARGES = 5, (0, 3)
# Blocks are joined from at most so many runs, of at least so many tokens.
MOST_RUNS, LEAST_RUN = 128, 128
# Costs are whole sixteenths of a bit, in the upper half of 64 bits.
COST_SCALE, FORBIDDEN = 16, 1 << 61

# A histogram has the symbols of the items, then those of the distances, then the literals' "none".
END_OF_BLOCK, ITEMS, FIRST_DISTANCE, NO_DISTANCE, SYMBOLS = 256, 286, 288, 318, 320
# Deflate's alphabets: each symbol's extra bits, and the first item or distance that it stands for.
EXTRA_BITS, BASES = np.zeros((2, SYMBOLS), np.int32)
EXTRA_BITS[265:285] = np.arange(20) // 4 + 1
EXTRA_BITS[FIRST_DISTANCE + 4 : NO_DISTANCE] = np.arange(26) // 2 + 1
BASES[:ITEMS] = np.r_[:257, 259, 259 + np.cumsum(1 << EXTRA_BITS[257:284]), 256 + 258]
BASES[FIRST_DISTANCE:NO_DISTANCE] = np.r_[1, 1 + np.cumsum(1 << EXTRA_BITS[FIRST_DISTANCE:317])]
ITEM_SYMBOLS = (np.searchsorted(BASES[:ITEMS], np.arange(256 + 259), "right") - 1).astype(np.uint16)
DISTANCE_SYMBOLS = np.repeat(
    np.r_[30, :30].astype(np.uint8), np.r_[1, 1 << EXTRA_BITS[FIRST_DISTANCE:NO_DISTANCE]]
)
N_LOG_N = (np.arange(4096) * np.log2(np.arange(4096).clip(1))).astype(np.float32)


class Blocks(NamedTuple):
    """The symbols of each block, and where the blocks meet among the tokens and the bytes."""

    histograms: NDArray[np.int32]
    token_bounds: NDArray[np.int32]
    byte_bounds: NDArray[np.int32]


def optimal_deflate(data: NDArray[np.uint8], expected_bytes: float, threads: int | None) -> bytes:
    """A zlib stream. The size that is expected of it only decides how the work is cut."""
    flat = data.reshape(-1)
    part_bytes = int(np.clip(len(flat) * PACKED_PART_BYTES / (expected_bytes + 1), *PART_LIMITS))
    parts = spread(lambda span: _part(flat, span), spans(len(flat), part_bytes), threads)
    checksum = imagecodecs.deflate_adler32(flat)  # type: ignore[arg-type]
    return b"".join([ZLIB_HEADER, *parts, checksum.to_bytes(4)])


def _part(flat: NDArray[np.uint8], span: slice) -> bytes:
    """Whole bytes of the stream. Their matches reach back into the part before."""
    start, is_last = min(span.start, WINDOW), span.stop == len(flat)
    data = np.concatenate([flat[span.start - start : span.stop], np.zeros(PADDING, np.uint8)])
    tokens, blocks = _Parser(data, start).best_tokens()
    # A token takes up to 48 bits, and a header under 600 bytes.
    out = np.empty(6 * len(tokens) + 600 * len(blocks.token_bounds), np.uint8)
    alphabets = ITEM_SYMBOLS, DISTANCE_SYMBOLS, BASES, EXTRA_BITS
    length = huffman.write_blocks(
        tokens, blocks.token_bounds, blocks.histograms, *alphabets, is_last, out
    )
    return out[:length].tobytes() + (b"" if is_last else EMPTY_STORED_BLOCK)


class _Parser:
    """The matches of `data` from `start` on, and the cheapest tokens that they allow."""

    def __init__(self, data: NDArray[np.uint8], start: int) -> None:
        self.data, self.start, self.size = data, start, len(data) - PADDING - start
        self.room = np.empty(self.size, np.uint32)
        matches = np.empty((self.size + 1) * len(MATCH_SIZES), np.uint32)
        latest = np.zeros((len(MATCH_SIZES) + 3, 1 << 16), np.uint16)
        ring = np.zeros(1 << 16, np.uint32)
        self.matches = matches[: lz77.find_matches(data, start, MATCH_SIZES, latest, ring, matches)]

    def best_tokens(self) -> tuple[NDArray[np.uint32], Blocks]:
        bounds, bits = [0, self.size], self._first_bits()
        # One pass over all finds the blocks, and one more heeds their codes.
        for thorough in (False, True):
            tokens = self._parse(bounds, bits, self.matches, thorough)
            blocks = _blocks(tokens, MOST_RUNS)
            bounds, bits = blocks.byte_bounds.tolist(), _bits(blocks.histograms)
        return tokens, blocks

    def _first_bits(self) -> NDArray[np.float64]:
        """Each symbol's bits, as they settle on a sample from the better of the starts."""
        cuts = [int(len(self.matches) * (1 + side * SAMPLE_SHARE) / 2) for side in (-1, 1)]
        # The first match of each place is negative as a signed number.
        sample = [int(np.count_nonzero(self.matches[:cut].view(np.int32) < 0)) for cut in cuts]
        literals = np.bincount(self.data[self.start : -PADDING : 7], minlength=256)
        results = []
        for surcharge in LITERAL_SURCHARGES:
            total = 0.0
            bits: NDArray[np.float64] = np.full((1, SYMBOLS), float(FIRST_SYMBOL_BITS))
            bits[:, :256] = _information(literals[None]) + surcharge
            for number in range(SAMPLE_PASSES if sample[0] < sample[1] else 0):
                counts = _blocks(self._parse(sample, bits, self.matches[: cuts[1]]), 1).histograms
                found = _bits(counts)
                total = (counts * (found + EXTRA_BITS)).sum()
                # The costs creep towards their limit, so they are pushed on (over-relaxation).
                bits = (found + (number > 0) * (found - bits).clip(-1, 1)).clip(*SAMPLE_BITS)
            results.append((total, bits))
        return min(results, key=lambda result: result[0])[1]

    def _parse(
        self,
        bounds: list[int],
        bits: NDArray[np.float64],
        matches: NDArray[np.uint32],
        thorough: bool = True,
    ) -> NDArray[np.uint32]:
        places = self.start + np.array(bounds, np.int32)
        tables = *_costs(bits), DISTANCE_SYMBOLS
        return self.room[: lz77.parse(self.data, places, matches, *tables, self.room, thorough)]


def _bits(histograms: NDArray[np.int32]) -> NDArray[np.float64]:
    bits = np.zeros(histograms.shape)
    for alphabet in slice(ITEMS), slice(FIRST_DISTANCE, NO_DISTANCE):
        bits[:, alphabet] = _information(histograms[:, alphabet])
    return bits


def _information(counts: NDArray[Any]) -> NDArray[np.float64]:
    """Each symbol's bits, within the lengths that a code can have. An unused one may yet come."""
    smoothed = np.maximum(counts, 0.5)
    return np.log2(smoothed.sum(axis=1, keepdims=True) / smoothed).clip(1, 15)  # type: ignore[no-any-return]


def _costs(bits: NDArray[np.float64]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The costs of the items and of the distances' symbols, as `lz77.parse` takes them."""
    costs = np.rint((bits + EXTRA_BITS) * COST_SCALE).astype(np.uint64) << 32
    # An item below the shortest match has the symbol that ends a block.
    costs[:, END_OF_BLOCK] = costs[:, NO_DISTANCE] = FORBIDDEN
    items = costs.take(ITEM_SYMBOLS, axis=1) | np.arange(len(ITEM_SYMBOLS), dtype=np.uint64) << 16
    return items, costs[:, FIRST_DISTANCE:].copy()


def _blocks(tokens: NDArray[np.uint32], most: int) -> Blocks:
    """Cut the tokens into at `most` so many runs, and join those that can share their codes."""
    run = max(LEAST_RUN, -(-len(tokens) // most))
    rows = -(-len(tokens) // run)
    histograms, sizes = np.zeros((rows + 1, SYMBOLS), np.int32), np.empty(rows, np.int32)
    huffman.count_symbols(tokens, run, ITEM_SYMBOLS, DISTANCE_SYMBOLS, histograms[:rows], sizes)
    following = np.empty(rows, np.int32)
    huffman.merge_blocks(histograms, N_LOG_N, np.empty(rows), np.empty(rows), following)
    starts = [0]
    while starts[-1] < rows:
        starts.append(int(following[starts[-1]]))
    return Blocks(
        histograms[starts[:-1]],
        np.minimum(np.array(starts, np.int32) * run, len(tokens)),
        np.r_[0, np.cumsum(sizes)].astype(np.int32)[starts],
    )
