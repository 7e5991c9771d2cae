"""A picture at its new size: scaled, cropped or padded, and on a background."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from huetree.core.threads import spans
from huetree.formats.color.distinct import AS_COLOR, distinct_colors, with_alpha
from huetree.formats.color.profiles import to_srgb
from huetree.formats.inputs import load_for_palette
from huetree.formats.picture import Picture
from huetree.formats.reading import MAX_PIXELS
from huetree.resizing.layout import Layout, Size, SizeLike
from huetree.resizing.tags import moved_tags

Background: TypeAlias = str | Sequence[int]
Color: TypeAlias = tuple[int, ...]

WHITE, BLACK, TRANSPARENT = (255, 255, 255, 255), (0, 0, 0, 255), (0, 0, 0, 0)
NAMED = {"white": WHITE, "black": BLACK, "transparent": TRANSPARENT}
# Pixel art has no more colours than the first, and unlike a grey photo no more greys than the next.
PIXEL_ART_COLORS, PIXEL_ART_GREYS = 256, 64
PIXELS_PER_STEP = 1 << 16


@dataclass(frozen=True)
class Framing:
    """A size, and the RGBA colour behind the picture. With None, that suits the picture."""

    size: Size = field(default_factory=Size)
    background: Color | None = None
    max_pixels: int = field(default=MAX_PIXELS, compare=False)
    # These are settled by a picture, unless `like` has done so for all frames of an animation.
    is_pixel_art: bool | None = None
    padding: Color | None = None

    @classmethod
    def of(cls, size: SizeLike | None, background: Background | None, max_pixels: int) -> "Framing":
        """Check the options of a call."""
        return cls(Size.of(size), _checked_color(background), max_pixels)

    def like(self, first: Picture) -> "Framing":
        """The framing that treats every frame as it does this one, so that nothing flickers."""
        pixels = load_for_palette(first).pixels
        return replace(self, is_pixel_art=_is_pixel_art(pixels), padding=_padding_for(pixels))

    def apply(self, picture: Picture, threads: int | None = None) -> Picture:
        """The picture with `(H, W, C)` uint8 pixels, as a palette takes them."""
        picture = load_for_palette(picture)
        pixels = picture.pixels
        layout = self.size.layout(pixels.shape[1], pixels.shape[0], self.max_pixels)
        if all(axis.step == 1 for axis in layout):
            return self.framed(picture, layout)
        from huetree.resizing.resampling import resampled

        # By area, whole factors repeat pixels or undo that, and others leave edges a pixel wide.
        by_area = all(axis.step < 1 or axis.step.is_integer() for axis in layout) and (
            _is_pixel_art(pixels) if self.is_pixel_art is None else self.is_pixel_art
        )
        kept = resampled(picture, layout, by_area, threads)
        return self._on_canvas(replace(picture, pixels=kept), layout)

    def framed(self, scaled: Picture, layout: Layout) -> Picture:
        """What `apply` does once the whole picture is scaled, which a video's decoder can do."""
        kept = scaled.pixels[layout.down.kept, layout.across.kept]
        return self._on_canvas(replace(scaled, pixels=np.ascontiguousarray(kept)), layout)

    def _on_canvas(self, kept: Picture, layout: Layout) -> Picture:
        shape = layout.down.canvas, layout.across.canvas
        if any(axis.step != 1 or axis.scaled != axis.canvas for axis in layout):
            kept = replace(kept, tags=moved_tags(kept.tags, layout))
        is_padded, is_backed = (
            kept.pixels.shape[:2] != shape,
            self.background not in (None, TRANSPARENT),
        )
        if not is_padded and not (is_backed and kept.has_alpha):
            return kept
        color = self.background or self.padding or _padding_for(kept.pixels)
        if color not in (WHITE, BLACK, TRANSPARENT):  # Only these are the same under any profile.
            kept = to_srgb(kept)
        pixels = kept.pixels
        if pixels.shape[2] < 3 and len(set(color[:3])) > 1:
            pixels = pixels[..., AS_COLOR[pixels.shape[2]]]
        colors = 3 if pixels.shape[2] > 2 else 1
        has_alpha = color == TRANSPARENT or (kept.has_alpha and not is_backed)
        canvas = np.empty((*shape, colors + has_alpha), np.uint8)
        canvas[0] = color[:colors] + color[3:] * has_alpha
        canvas[1:] = canvas[0]
        covered = canvas[layout.down.covered, layout.across.covered]
        if is_backed and kept.has_alpha:
            _lay_over(pixels, covered)
        else:
            covered[..., : pixels.shape[2]], covered[..., pixels.shape[2] :] = pixels, 255
        return Picture(canvas, kept.tags)


def _checked_color(background: Any) -> Color | None:
    """A name, a hex code, or three or four numbers from 0 to 255, as RGBA."""
    if background is None:
        return None
    from huetree.formats.palettes.hex_codes import parse_hex

    wrong = ValueError(
        f"background must be white, black, transparent or an opaque colour such as #ff8000, "
        f"not {background!r}"
    )
    try:
        if isinstance(background, str):
            return _checked_color(NAMED.get(background.lower()) or parse_hex(background))
        values = np.array(background)
    except ValueError:
        raise wrong from None
    is_color = values.shape in ((3,), (4,)) and values.dtype.kind in "iu"
    if not is_color or values.min() < 0 or values.max() > 255 or (values[3:] % 255).any():
        raise wrong
    color = tuple(with_alpha(values[None])[0].tolist())
    return color if color[3] else TRANSPARENT


def _is_pixel_art(pixels: NDArray[np.uint8]) -> bool:
    found = distinct_colors(pixels, PIXEL_ART_COLORS)
    return found is not None and (np.ptp(found[1][:, :3], axis=1) == 0).sum() <= PIXEL_ART_GREYS


def _padding_for(pixels: NDArray[np.uint8]) -> Color:
    """Transparency round a sprite, and otherwise the white of paper."""
    return TRANSPARENT if pixels.shape[2] % 2 == 0 and pixels[..., -1].min() < 255 else WHITE


def _lay_over(pixels: NDArray[np.uint8], opaque: NDArray[np.uint8]) -> None:
    """Blend pixels with alpha into `opaque` ones, by their values, as browsers do."""
    for rows in spans(len(pixels), PIXELS_PER_STEP // pixels.shape[1]):
        alpha = pixels[rows, :, -1:].astype(np.uint16)
        opaque[rows] = (pixels[rows, :, :-1] * alpha + opaque[rows] * (255 - alpha) + 127) // 255
