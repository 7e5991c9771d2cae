"""The ends of file names that mean something to Android, Apple's systems and CSS tools."""

import re

# A scale, a device, and the mark of a nine-patch: icon@2x~ipad.png, button.9.png.
MARKS = r"(?<=.)(@\d+(\.\d+)?x)?(~(iphone|ipad))?(?P<patch>\.9)?\Z"


def derived_name(stem: str, ending: str) -> str:
    """A stem and an ending with its extension, between which the stem's marks stay last.

    >>> derived_name("icon@2x", "-small.png"), derived_name("button.9", "-small.png")
    ('icon-small@2x.png', 'button-small.9.png')
    """
    added, dot, extension = ending.partition(".")
    marks = re.search(MARKS, stem, re.IGNORECASE)
    if not marks or (marks["patch"] and extension.lower() != "png"):
        return stem + ending
    return stem[: marks.start()] + added + marks[0] + dot + extension
