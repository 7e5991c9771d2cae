"""A label image as SVG, for labels that have no anti-aliasing to go by."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from huetree.formats.color.distinct import AS_COLOR, with_alpha
from huetree.formats.picture import Tags
from huetree.formats.svg import encode_svg
from huetree.vector.style import Style
from huetree.vector.tracing import trace


def regions_svg(
    labels: NDArray[Any], numbers: NDArray[Any], means: NDArray[np.uint8], tags: Tags, style: Style
) -> str:
    """A group for each label from 1, named by its entry of `numbers`, in its sRGB of `means`."""
    colors = with_alpha(means[:, AS_COLOR[means.shape[1]]])
    colors[0] = 0
    if (colors[:, 3] % 255).any():
        style = style._replace(shapes="cutout")  # An overlap would show through.
    paths = trace(labels, colors, style)
    layers = (
        (f"region-{numbers[label]}", colors[label].tobytes(), paths[label]) for label in paths
    )
    return encode_svg(labels.shape, tags, layers, crisp=not style.overlaps)
