"""Going through a large array block by block, so that no step makes a large copy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.threads import blocks


def look_up(table: NDArray[Any], labels: NDArray[Any]) -> NDArray[Any]:
    """`table[labels]`, without the 64-bit copy of all the labels that NumPy would make."""
    out = np.empty(labels.shape + table.shape[1:], table.dtype)
    for block in blocks(out.shape):
        table.take(labels[block], axis=0, out=out[block], mode="clip")
    return out
