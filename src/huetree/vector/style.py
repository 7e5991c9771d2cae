"""The options of tracing."""

from typing import Literal, NamedTuple, get_args

from huetree.core.checks import check_choice, check_number

Outlines = Literal["curves", "polygons", "pixels"]
Shapes = Literal["stacked", "cutout"]
TOLERANCE = 0.2
# The path data has two decimals, so a finer tolerance would be lost.
LEAST_TOLERANCE, MOST_TOLERANCE = 0.01, 100


class Style(NamedTuple):
    """How to draw the areas. `outline_tolerance` is in pixels, and None for the default."""

    outlines: Outlines = "curves"
    shapes: Shapes = "stacked"
    outline_tolerance: float | None = None

    def checked(self) -> "Style":
        check_choice("outlines", self.outlines, get_args(Outlines))
        check_choice("shapes", self.shapes, get_args(Shapes))
        if self.outline_tolerance is not None:
            check_number(
                "outline_tolerance", self.outline_tolerance, LEAST_TOLERANCE, MOST_TOLERANCE
            )
            if self.outlines == "pixels":
                raise ValueError('`outlines="pixels"` is exact: drop `outline_tolerance`')
        return self

    @property
    def overlaps(self) -> bool:
        """Whether neighbours overlap. If they only abut, smoothed edges show hairlines."""
        return self.shapes == "stacked" and self.outlines != "pixels"
