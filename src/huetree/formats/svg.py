"""Writing flat shapes as SVG."""

from collections.abc import Mapping, Sequence
from html import escape

import numpy as np
from numpy.typing import NDArray

Ring = NDArray[np.float64]


def encode_svg(width: int, height: int, layers: Mapping[str, tuple[bytes, Sequence[Ring]]]) -> str:
    """A group for each named layer, which is three bytes of sRGB and its rings of points."""
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    # Smoothed edges would let the background shine through between neighbours, as hairlines.
    style = 'shape-rendering="crispEdges" fill-rule="evenodd"'
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>']
    for name, (color, rings) in layers.items():
        lines.append(f'<g id="{escape(name)}" fill="#{color.hex()}">')
        lines.append(f'<path d="{" ".join(map(_path, rings))}"/>\n</g>')
    return "\n".join([*lines, "</svg>\n"])


def _path(ring: Ring) -> str:
    steps = (ring[1:] - ring[:-1]).reshape(-1).tolist()
    return ("M%.9g %.9gl" + " ".join(["%.9g"] * len(steps)) + "z") % (*ring[0], *steps)
