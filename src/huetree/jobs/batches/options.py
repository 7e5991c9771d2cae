"""Checking the options of a fit once for all files of a batch."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from huetree.formats.picture import Picture
from huetree.jobs.palette_options import load_weights
from huetree.palettes.palette import Palette


def checked_options(call: Callable[..., object], options: Mapping[str, Any]) -> dict[str, Any]:
    """The options with their files read, having tried `call` with them on a single pixel.

    So a bad option is one error before any work, and not one for each file.
    """
    checked = dict(options)
    if (locked := options.get("locked")) is not None:
        checked["locked"] = Palette(locked) if np.size(locked) else ()
    trial = dict(checked)
    if options.get("weights") is not None:
        checked["weights"], trial["weights"] = load_weights(options["weights"]), np.ones((1, 1))
    if options:
        call(Picture(np.zeros((1, 1, 3), np.uint8)), **trial)
    return checked
