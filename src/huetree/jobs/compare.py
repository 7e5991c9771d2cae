"""Palette methods side by side."""

import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from contextlib import suppress
from dataclasses import fields
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from huetree import metrics
from huetree.core.checks import check_choice, check_integer
from huetree.core.progress import Progress, reporting, stage
from huetree.formats.color.profiles import to_srgb
from huetree.formats.inputs import ImageSource, is_file, load_for_palette
from huetree.formats.picture import Tags
from huetree.formats.reading import name_of
from huetree.formats.writing import Target, write_to
from huetree.jobs.fit_palette import each_image
from huetree.jobs.palette_options import Alpha, check_method
from huetree.jobs.quantize import quantize
from huetree.metrics.perceptual_score import perceptual_score
from huetree.palettes.histogram import Cells, even_grid, gather, packed
from huetree.palettes.methods import METHODS, Method
from huetree.palettes.palette import MAX_COLORS
from huetree.palettes.transparency import on_or_off

if TYPE_CHECKING:
    from huetree.reports.comparison import ComparisonPage

# From read-only uint8 pixels and a number of colours to any kind of picture.
Quantizer: TypeAlias = Callable[[NDArray[np.uint8], int], Any]
MethodLike: TypeAlias = str | Method | Quantizer
Methods: TypeAlias = MethodLike | Iterable[MethodLike] | Mapping[str, MethodLike]

# The default method aims at looks. This is its setting for the error that the others minimise.
AUTO_RGB = "auto-rgb"
NAMES = ("auto", AUTO_RGB, *list(METHODS)[1:])
ON_OFF_ALPHA_ONLY = tuple(name for name, each in METHODS.items() if "soft alpha" not in each.takes)
SIZES = (16, 64, 256)


class Row(TypedDict):
    """One method on one image at one palette size.

    `used` counts the colours in the result, and `score` is the perceptual score, up to 100.
    """

    image: str
    method: str
    colors: int
    used: int
    mae: float
    mse: float
    psnr: float
    delta_e: float
    q: float
    seconds: float
    score: float


def compare(
    images: ImageSource | Iterable[ImageSource] | Mapping[str, ImageSource],
    methods: Methods | None = None,
    colors: int | Iterable[int] = SIZES,
    *,
    html: Target | None = None,
    alpha: Alpha = "soft",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> list[Row]:
    """Run each method on each image at each palette size, and return a dictionary for each run.

    A method is a name, an object such as `methods.KMeans(metric="l1")`, or a function of
    `(pixels, colors)` that returns a picture. Each runs with its defaults; "auto-rgb" is "auto"
    with `space="rgb", dither=0`. Mappings give images and methods names of your own.
    By default all methods run, but on a partly transparent image only those that can, with a
    warning. `alpha="binary"` rounds the transparency first, so that all can.
    `html` is a file for a page with the pictures, plots and tables.

    >>> ramp = np.arange(256, dtype=np.uint8).reshape(16, 16)
    >>> rows = compare(ramp, {"ours": "auto-rgb", "top bits": lambda p, k: p & 0xC0}, 4)
    >>> [(row["method"], row["used"], row["mae"]) for row in rows]
    [('ours', 4, 16.0), ('top bits', 4, 31.5)]
    """
    experiment = Experiment(methods, colors, alpha, seed, threads)
    named: Iterable[tuple[Any, ImageSource]]
    sources = images if isinstance(images, Mapping) else each_image(images)
    named = sources.items() if isinstance(sources, Mapping) else _named(sources)
    if html is not None:
        named = list(named)
        experiment.keep_pictures(len(named))
    rows: list[Row] = []
    with reporting(progress):
        for number, (name, image) in enumerate(named):
            # An iterator is taken to have ten more images.
            with stage(1 / (len(sources) - number if isinstance(sources, Sized) else 10)):
                rows += experiment.run(str(name), image)
    if html is not None:
        write_to(html, experiment.html(rows), experiment.most_private)
    return rows


class Experiment:
    """Checked methods and palette sizes, to run on one image after another."""

    def __init__(
        self, methods: Methods | None, colors: Any, alpha: Alpha, seed: int, threads: int | None
    ) -> None:
        self.quantizers = _check_methods(NAMES if methods is None else methods, seed, threads)
        self.sizes, self.threads = _check_sizes(colors), threads
        # A method that was asked for by name is never left out: it refuses the image instead.
        self._optional = ON_OFF_ALPHA_ONLY if methods is None else ()
        self.alpha = check_choice("alpha", alpha, ("soft", "binary"))
        self.runs = len(self.quantizers) * len(self.sizes)
        if not self.runs:
            raise ValueError("there is nothing to compare: give `methods` and `colors`")
        self._page: ComparisonPage | None = None
        # The page holds every image, so nobody may read it who cannot read this one.
        self.most_private = Tags()

    def keep_pictures(self, images: int) -> None:
        """Prepare for `html`, on this many images."""
        from huetree.reports.comparison import ComparisonPage

        self._page = ComparisonPage(max(images, 1) * (self.runs + 1))

    def html(self, rows: list[Row]) -> bytes:
        assert self._page is not None
        return self._page.html(rows)

    def run(self, name: str, image: ImageSource) -> Iterator[Row]:
        """The rows of one image."""
        pixels = self._original(image)
        left_out = self._optional if _is_partly_transparent(pixels) else ()
        if left_out:
            warnings.warn(
                f"{name} is partly transparent, so {', '.join(left_out)} are left out: "
                '`alpha="binary"` rounds its transparency for all methods',
                stacklevel=3,
            )
        if self._page:
            self._page.add_image(name, pixels, left_out)
        trials = [*product((each for each in self.quantizers if each not in left_out), self.sizes)]
        for number, (method, size) in enumerate(trials):
            with stage(1 / (len(trials) - number)):
                row = self._trial(name, pixels, method, size)
            yield row

    def _original(self, image: ImageSource) -> NDArray[np.uint8]:
        """The pixels that every method is given: sRGB, for ΔE, and safe from change."""
        picture = load_for_palette(image)
        self.most_private = min(self.most_private, picture.tags, key=_readers)
        pixels = to_srgb(picture).pixels
        if self.alpha == "binary":
            pixels = on_or_off(pixels)
        if pixels.shape[2] in (2, 4):  # What cannot be seen is neither measured nor passed on.
            pixels = pixels * (pixels[..., -1:] > 0)
        view = pixels[..., 0] if pixels.shape[2] == 1 else pixels.view()
        view.flags.writeable = False
        return view

    def _trial(self, name: str, pixels: NDArray[np.uint8], method: str, size: int) -> Row:
        start = time.perf_counter()
        result = self.quantizers[method](pixels, size)
        seconds = time.perf_counter() - start
        if result is None:
            raise TypeError(f"the method {method} returned None: return the reduced picture")
        shown = load_for_palette(result).pixels
        found = gather(shown, even_grid())
        labels = Cells.of(found).look_up(packed(shown))
        row = Row(
            image=name,
            method=method,
            colors=size,
            used=len(found),
            mae=metrics.mae(pixels, shown),
            mse=metrics.mse(pixels, shown),
            psnr=metrics.psnr(pixels, shown),
            delta_e=metrics.delta_e(pixels, shown),
            q=metrics.borsotti_q(pixels, labels),
            seconds=seconds,
            score=perceptual_score(*_with_same_channels(pixels, shown), self.threads),
        )
        if self._page:
            self._page.add_result(row, labels, found.samples)
        return row


def _named(images: Iterable[ImageSource]) -> Iterator[tuple[str, ImageSource]]:
    """Each image under a name of its own."""
    taken = set()
    for number, image in enumerate(images, 1):
        name = name_of(image) if is_file(image) else f"image {number}"
        yield f"{name} #{number}" if name in taken else name, image
        taken.add(name)


def _readers(tags: Tags) -> int:
    return tags.private_source.st_mode & 0o077 if tags.private_source else 0o777


def _is_partly_transparent(pixels: NDArray[np.uint8]) -> bool:
    return pixels.shape[2:] in ((2,), (4,)) and bool((pixels[..., -1] % 255).any())


def _with_same_channels(
    original: NDArray[np.uint8], result: NDArray[np.uint8]
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """A result may have gained or lost colour or alpha: then both become RGBA."""
    if np.atleast_3d(original).shape == result.shape:
        return np.atleast_3d(original), result
    result = result[..., 0] if result.shape[2] == 1 else result
    first, second = (Image.fromarray(each).convert("RGBA") for each in (original, result))
    return np.asarray(first), np.asarray(second)


def _check_sizes(colors: Any) -> list[int]:
    sizes = list(colors) if isinstance(colors, Iterable) else [colors]
    return list(dict.fromkeys(check_integer("colors", size, 1, MAX_COLORS) for size in sizes))


def _check_methods(methods: Any, seed: int, threads: int | None) -> dict[str, Quantizer]:
    """Each method as a function, under a name of its own."""
    if isinstance(methods, Mapping):
        return {str(name): _quantizer(each, seed, threads) for name, each in methods.items()}
    quantizers: dict[str, Quantizer] = {}
    single = isinstance(methods, str) or not isinstance(methods, Iterable)
    for method in [methods] if single else methods:
        name = _name_of(method)
        unique = f"{name} #{len(quantizers) + 1}" if name in quantizers else name
        quantizers[unique] = _quantizer(method, seed, threads)
    return quantizers


def _quantizer(method: Any, seed: int, threads: int | None) -> Quantizer:
    if callable(method) and not isinstance(method, type):
        return method  # type: ignore[no-any-return]
    if isinstance(method, str):
        check_choice("a method", method, NAMES)
    options: dict[str, Any] = (
        {"space": "rgb", "dither": 0} if method == AUTO_RGB else {"method": method}
    )
    if method != AUTO_RGB and check_method(method).is_random("normal"):
        options["seed"] = seed
    run: Quantizer = partial(quantize, **options, threads=threads)
    # A first run pays for imports, which are no part of the method's time. A faulty option will
    # show in the real one.
    with suppress(ValueError):
        run(np.arange(192, dtype=np.uint8).reshape(8, 8, 3), 8)
    return run


def _name_of(method: Any) -> str:
    if not isinstance(method, Method):
        return getattr(getattr(method, "func", method), "__name__", str(method))
    values = ((field, getattr(method, field.name)) for field in fields(method))
    changed = (f":{field.name}={value}" for field, value in values if value != field.default)
    return method.name + "".join(changed)
