"""Which labels touch, and along how much border."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import VALUES_PER_BLOCK
from huetree.core.threads import spans
from huetree.core.trees import stable_order

# Each pixel along a straight border faces this many of the other side, by connectivity.
PAIRS_PER_LENGTH = {4: 1, 8: 3}


@dataclass(frozen=True, eq=False)
class Borders:
    """Each pair of adjacent labels once, with `first < second`, and the pairs of pixels between."""

    first: NDArray[np.int32]
    second: NDArray[np.int32]
    lengths: NDArray[np.float64]

    @classmethod
    def of_labels(cls, labels: NDArray[np.int32], connectivity: int) -> "Borders":
        """The borders in a label image. Label 0 has none."""
        flat, stride = np.pad(labels, 1).reshape(-1), labels.shape[1] + 2
        steps = [1, stride, stride - 1, stride + 1][: connectivity // 2]
        found = []
        for span in spans(len(flat) - stride - 1, VALUES_PER_BLOCK):
            keys = [_keys(flat[span], flat[step:][span])[0] for step in steps]
            found.append(np.unique(np.concatenate(keys), return_counts=True))
        return cls._summed(*map(np.concatenate, zip(*found, strict=True)))

    def merged(self, owners: NDArray[np.int32]) -> "Borders":
        """The borders that are left when each label becomes its entry in `owners`."""
        keys, kept = _keys(owners[self.first], owners[self.second])
        return self._summed(keys, self.lengths[kept])

    def by_label(self, count: int) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """Where each label's borders start in two lists, then those: of neighbours and lengths."""
        ends = np.concatenate([self.first, self.second])
        order = stable_order(ends)
        starts = np.append(0, np.bincount(ends, minlength=count + 1).cumsum()).astype(np.int32)
        neighbours = np.concatenate([self.second, self.first])
        return starts, neighbours[order], np.tile(self.lengths, 2)[order]

    @classmethod
    def _summed(cls, keys: NDArray[np.int64], lengths: NDArray[Any]) -> "Borders":
        keys, members = np.unique(keys, return_inverse=True)
        first, second = (keys >> 32).astype(np.int32), keys.astype(np.int32)
        real = first > 0
        return cls(first[real], second[real], np.bincount(members, lengths)[real].astype(float))


def _keys(a: NDArray[np.int32], b: NDArray[np.int32]) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
    """One number for each unordered pair of unequal labels, and where those pairs are."""
    differ = np.flatnonzero(a != b)
    a, b = a[differ], b[differ]
    return np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b), differ
