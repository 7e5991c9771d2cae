"""The centres of ART2 and SOM, as their kernels hold them."""

import numpy as np
from numpy.typing import NDArray

from huetree.kernels.palettes.methods.art2_som import VECTOR_SIZE


def far_planes(count: int) -> NDArray[np.float32]:
    """Three planes with room for `count` moving centres, all as yet far from every colour."""
    return np.full((3, -(-count // VECTOR_SIZE) * VECTOR_SIZE), 1e6, np.float32)
