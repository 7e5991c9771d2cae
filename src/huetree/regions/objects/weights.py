"""The fitted constants of `criterion="objects"`.

The logarithm of the odds that two adjacent regions lie in different objects is a bias plus a
weighted sum of the logarithms of a few measures: a logistic regression. Its weights come from the
100 training images of BSDS500, and `python -m benchmarks objects_fit` prints them anew.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Term(NamedTuple):
    """A measure adds `weight * log(measure + floor)`. Well below the floor, it has little say."""

    in_color: float
    in_grey: float
    floor: float = 0.0


# In the kernel's order. Areas are shares of the image, and lengths shares of its side.
TERMS = {
    # ab / (a + b) for areas a and b. Small regions are seldom objects.
    "size": Term(0.94, 1.00),
    # a + b. Objects are of limited size.
    "joint area": Term(0.10, 0.13),
    # The parts of one object share a long border.
    "length": Term(-0.93, -1.00, 0.015),
    # The border's share of the shorter perimeter. It is high for a thing on a background.
    "enclosure": Term(0.47, 0.48),
    # The lesser share of a perimeter on the frame. Two regions along it are often background.
    "outside": Term(-0.32, -0.37, 0.05),
    # The root of the slope between cells. Outlines are sharper than shading.
    "sharpness": Term(1.61, 1.40, 0.25),
    # An edge over the mean of those around it, which is low within a texture.
    "standing out": Term(0.63, 0.62, 0.2),
    # Slow changes of chroma and of roughness, which show outlines that have no sharp edge.
    "chroma edge": Term(0.26, 0.00, 0.08),
    "texture edge": Term(0.18, 0.23, 0.01),
    # How long merging by least error kept the two sides apart.
    "persistence": Term(0.72, 0.67, 0.18),
    # Hellinger's distances between histograms, which join stripes whatever their means.
    "color": Term(3.32, 1.01, 0.45),
    "fine texture": Term(0.94, 1.12, 0.05),
    "coarse texture": Term(0.52, 0.74, 0.05),
    # The same of lightness alone. It counts against, as such a difference is often a shadow.
    "shade": Term(-0.88, -0.42, 0.15),
}
BIAS = Term(0.78, 2.73)


def weights_at(colorfulness: float) -> NDArray[np.float64]:
    """The weights and then the bias, between those for grey at 0 and those for colour at 1."""
    in_color, in_grey, _ = np.array([*TERMS.values(), BIAS]).T
    return np.asarray(in_grey + colorfulness * (in_color - in_grey))
