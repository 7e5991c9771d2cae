"""A user's program, for mypy to check. `assert_type` fails where a name has become `Any`."""

from pathlib import Path
from typing import assert_type

import numpy as np

import huetree as ht


def palettes(photo: Path) -> None:
    small = ht.quantize(photo, 16, method=ht.methods.KMeans(metric="l1"), dither=0.5)
    assert_type(small, ht.Indexed)
    assert_type(ht.load(photo), ht.Picture)
    palette: ht.Palette = ht.fit_palette([photo, ht.read(photo)], 8, locked=["#000"])
    assert_type(ht.remap(photo, palette, dither=ht.dithers.Ordered()), ht.Indexed)
    assert_type(ht.color_shares(photo, palette), list[float])
    assert_type(ht.metrics.mse(photo, small), float)
    assert_type(ht.poster(photo, 6), ht.Poster)
    assert_type(ht.compare(photo, ["auto", ht.methods.Som()], 8)[0]["mse"], float)


def animations(clip: Path) -> None:
    assert_type(ht.load_frames(clip), ht.Frames)
    animation = ht.quantize_animation(clip, 64)
    assert_type(animation, ht.Animation)
    assert_type(animation.encode("gif"), bytes)


def regions() -> None:
    hierarchy = ht.segment(np.zeros((8, 8, 3), np.uint8))
    assert_type(hierarchy, ht.Hierarchy)
    assert_type(hierarchy.cut(2), ht.Regions)
    assert_type(ht.cluster("photo.jpg").cut(2).count, int)


def files(site: Path) -> None:
    try:
        shrunk = ht.shrink(site / "logo.png", quality=90)
    except ht.ImageError:
        return
    assert_type(shrunk, ht.Shrunk)
    assert_type(shrunk.score, float)
    assert_type(ht.shrink_files(site, "out", strip="all"), list[ht.Outcome])
    assert_type(ht.quantize_files([site], colors=16, report=print)[0].error, str | None)
    assert_type(ht.palette_of_files(site), ht.FoundPalette)
    assert_type(ht.compare_files(site), ht.Comparison)


def mistakes() -> None:
    """Strict mypy reports an `ignore` that is not needed, so each of these must be an error."""
    ht.quantise("photo.jpg")  # type: ignore[attr-defined]
    ht.quantize("photo.jpg", effort="most")  # type: ignore[arg-type]
    ht.methods.KMeans(metrik="l1")  # type: ignore[call-arg]
