"""Checking the options that the palette jobs share."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huetree.core.checks import check_choice, check_integer, check_number, check_threads
from huetree.core.color import SPACES, Space
from huetree.core.threads import spans
from huetree.formats.arrays import is_instance
from huetree.formats.color.distinct import with_alpha
from huetree.formats.color.profiles import to_srgb
from huetree.formats.inputs import ImageSource, is_file, is_pil, load, load_for_palette
from huetree.formats.picture import Picture
from huetree.palettes import dithers
from huetree.palettes.dithers import Dither, Nearest
from huetree.palettes.fitting import check_alpha
from huetree.palettes.methods import METHODS, Method
from huetree.palettes.methods.base import EFFORTS, ColorStatistics, Effort, FitOptions
from huetree.palettes.palette import MAX_COLORS, Palette, PaletteLike
from huetree.palettes.transparency import on_or_off, transparent_to_front

if TYPE_CHECKING:
    from huetree.resizing.layout import Size, SizeLike

Alpha = Literal["soft", "binary", "keep"]
DitherLike = float | str | Dither | None
# Only the one in use is imported.
DITHERS: dict[str, Callable[[], Dither]] = {
    "none": Nearest,
    "floyd-steinberg": lambda: dithers.FloydSteinberg(),
    "atkinson": lambda: dithers.Atkinson(),
    "blue-noise": lambda: dithers.BlueNoise(),
    "ordered": lambda: dithers.Ordered(),
    "bayer2": lambda: dithers.Ordered(2),
    "bayer4": lambda: dithers.Ordered(4),
    "bayer8": lambda: dithers.Ordered(8),
    "bayer16": lambda: dithers.Ordered(16),
}
HEAVIEST = 65535


class Plan(NamedTuple):
    """A method with its checked options."""

    method: Method
    options: FitOptions
    alpha: Alpha

    def load(self, image: ImageSource, *, shared: bool = False, is_chunk: bool = False) -> Picture:
        """The pixels to fit. They become sRGB to meet other images or locked colours."""
        picture = load_for_palette(image, is_chunk=is_chunk)
        if shared or len(self.options.visible_locked):
            picture = to_srgb(picture)
        if self.alpha == "binary":
            return Picture(on_or_off(picture.pixels), picture.tags)
        return picture

    def summarize(
        self, image: ImageSource, weights: Any, peak: float, is_chunk: bool = False
    ) -> ColorStatistics:
        """Sum up one of many images, whose heaviest weight among them all is `peak`."""
        picture = self.load(image, shared=True, is_chunk=is_chunk)
        whole = None if weights is None else whole_weights(load_weights(weights), peak, picture)
        summary = self.method.summarize(picture.pixels, whole, self.options)
        check_alpha(summary.histogram, self.method)
        return replace(summary, masking=None)


def check_plan(
    colors: int,
    method: str | Method,
    space: Space | None,
    effort: Effort,
    alpha: Alpha,
    locked: PaletteLike,
    weighted: bool,
    seed: int,
    threads: int | None,
    transparent_first: bool = False,
) -> Plan:
    if transparent_first and alpha == "keep":
        raise ValueError('`alpha="keep"` needs many transparent entries: drop `transparent_first`')
    fixed = _check_locked(locked)
    method = check_method(method)
    space = check_choice("space", space, (*SPACES, None)) or method.spaces[0]
    check_choice(f"for the method {method.name}, space", space, method.spaces)
    options = FitOptions(
        check_integer("colors", colors, 1, MAX_COLORS),
        space,
        check_choice("effort", effort, EFFORTS),
        transparent_to_front(fixed) if transparent_first else fixed,
        check_integer("seed", seed, 0),
        check_threads(threads),
    )
    if len(options.locked) > colors:
        reserved = " and one is transparent" * (len(options.locked) > len(fixed))
        raise ValueError(f"{len(fixed)} colours are locked{reserved}: raise `colors` from {colors}")
    asked = {"effort": effort != "normal", "locked": fixed[:, 3].any(), "weights": weighted}
    for option, given in asked.items():
        if given and option not in method.takes:
            raise ValueError(
                f"the method {method.name} does not take `{option}`: drop it, or use auto"
            )
    if alpha == "keep" and "soft alpha" not in method.takes:
        raise ValueError(f'`alpha="keep"` needs the method auto, not {method.name}')
    if seed and not method.is_random(effort):
        warnings.warn(f"`seed` is idle: {method.name} makes no random choice here", stacklevel=3)
    return Plan(method, options, check_choice("alpha", alpha, ("soft", "binary", "keep")))


def check_method(method: str | Method) -> Method:
    if isinstance(method, Method):
        return method
    if not isinstance(method, str):
        raise TypeError(f"method is a name or an object such as methods.KMeans(), not {method!r}")
    return METHODS[check_choice("method", method, METHODS)]()


def check_dither(dither: object, default: Dither, *, linear_light: bool = False) -> Dither:
    """The object that `dither` stands for. It mixes in `linear_light` unless it says otherwise."""
    found = _dither_object(dither, default)
    if getattr(found, "linear_light", False) is None:
        return replace(found, linear_light=linear_light)  # type: ignore[call-arg]
    return found


def _dither_object(dither: Any, default: Dither) -> Dither:
    if dither is None or isinstance(dither, Dither):
        return dither or default
    if isinstance(dither, bool | np.bool_):
        if dither and default != Nearest():
            return default
        dither = int(dither)
    # Pillow's values are also the numbers 0 to 3, and its ORDERED is no strength of 1.
    if is_instance(dither, "PIL.Image", "Dither"):
        dither = dither.name.lower().replace("floyd", "floyd-")
    if not isinstance(dither, str):
        strength = check_number("dither", dither, 0, 1)
        return dithers.FloydSteinberg(strength) if strength else Nearest()
    if dither not in DITHERS:
        raise ValueError(
            f"dither must be a strength from 0 to 1 or one of {', '.join(DITHERS)}, not {dither!r}"
        )
    return DITHERS[dither]()


def load_weights(weights: ImageSource) -> NDArray[Any]:
    """An `(H, W)` array of weights. A picture weighs by its brightness, times its alpha."""
    if (
        is_file(weights)
        or is_pil(weights)
        or (isinstance(weights, Picture) and weights.pixels.ndim > 2)
    ):
        pixels = load_for_palette(weights).pixels
        brightness = pixels[..., : 3 if pixels.shape[2] > 2 else 1].max(axis=2)
        alpha = 1 if pixels.shape[2] % 2 else pixels[..., -1] / np.float32(255)
        return np.asarray(brightness * alpha)
    values = load(weights).pixels
    if values.ndim != 2:
        raise ValueError(f"`weights` has one number a pixel, of shape (H, W), not {values.shape}")
    if not 0 <= values.min() <= values.max() < np.inf:
        raise ValueError("weights must be finite and not negative")
    return values


def resized_weights(
    weights: ImageSource, resize: "SizeLike", max_pixels: int
) -> "tuple[Picture, Size]":
    """Weights at the new size, and that size for only the pictures that they were made for."""
    from huetree.resizing.framing import BLACK, Framing

    if not (is_file(weights) or is_pil(weights)):
        weights = load_weights(weights)
        weights = weights if weights.dtype == np.uint8 else weights / (weights.max() or 1)
    picture, framing = load_for_palette(weights), Framing.of(resize, BLACK, max_pixels)
    height, width = picture.pixels.shape[:2]
    return framing.apply(picture), replace(framing.size, of_weights=(width, height))


def weights_for(picture: Picture, weights: ImageSource | None) -> NDArray[np.uint16] | None:
    """The weights of a single picture, as a fit takes them."""
    if weights is None:
        return None
    given = load_weights(weights)
    return whole_weights(given, float(given.max()), picture)


def whole_weights(weights: NDArray[Any], peak: float, picture: Picture) -> NDArray[np.uint16]:
    """Weights from 1 up, with `peak` the heaviest, so that every colour still counts a little."""
    if weights.shape != picture.pixels.shape[:2]:
        raise ValueError(
            f"`weights` has shape {weights.shape} and the image {picture.pixels.shape[:2]}: "
            "give one weight a pixel"
        )
    if peak == 0:
        raise ValueError("all weights are 0: mark what matters with a weight above 0")
    scaled = np.empty(weights.shape, np.uint16)
    for rows in spans(len(weights), (1 << 18) // weights.shape[1]):
        scaled[rows] = np.maximum(np.rint(weights[rows].astype(float) / peak * HEAVIEST), 1)
    return scaled


def _check_locked(locked: Any) -> NDArray[np.uint8]:
    if locked is None or (isinstance(locked, list | tuple | np.ndarray) and not len(locked)):
        return np.empty((0, 4), np.uint8)
    return with_alpha(Palette(locked).to_srgb().colors)
