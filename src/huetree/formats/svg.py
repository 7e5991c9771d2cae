"""Writing flat shapes as SVG."""

import os
from collections.abc import Iterable
from pathlib import Path

from huetree.formats.picture import Tags
from huetree.formats.writing import Target

MILLIMETRES_PER_INCH = 25.4


def is_svg(target: Target, format: str | None) -> bool:
    """Whether `format`, or else the extension, asks for SVG."""
    named = Path(target).suffix if isinstance(target, str | os.PathLike) else ""
    return (format or named).lower().lstrip(".") == "svg"


def encode_svg(
    shape: tuple[int, ...], tags: Tags, layers: Iterable[tuple[str, bytes, str]], *, crisp: bool
) -> str:
    """A group for each layer, which is a name, sRGB with alpha, and path data in pixels."""
    from html import escape

    height, width = shape
    size = f'width="{width}" height="{height}"'
    if tags.dpi:
        across, down = (MILLIMETRES_PER_INCH / dpi for dpi in tags.dpi)
        size = f'width="{width * across:.6g}mm" height="{height * down:.6g}mm"'
        size += ' preserveAspectRatio="none"' * (across != down)
    size += f' viewBox="0 0 {width} {height}"' + ' shape-rendering="crispEdges"' * crisp
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" {size}>']
    for name, color, path in layers:
        opacity = f' fill-opacity="{color[3] / 255:.3g}"' * (color[3] < 255)
        lines.append(
            f'<g id="{escape(name)}" fill="#{color[:3].hex()}"{opacity}><path d="{path}"/></g>'
        )
    return "\n".join([*lines, "</svg>\n"])
