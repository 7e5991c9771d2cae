"""The objective for one palette: its entries as points, and which of them each pixel may try."""

import numpy as np
from numpy.typing import NDArray

from huetree.core.arrays import is_among
from huetree.core.color import linear_table
from huetree.kernels.palettes.perceptual.loading import place_colors
from huetree.kernels.palettes.perceptual.sweeps import LIST_ROWS, LONG_LIST, SHORT_LIST
from huetree.palettes.clustering.clusters import neighbours_of
from huetree.palettes.histogram import packed, spaced_evenly
from huetree.palettes.perceptual import tuning
from huetree.palettes.points import Points, nearest, place

# Makes Y run from 0 to 255.
XYB_SCALE = 301.7
# Further than any two colours lie apart.
BARRIER = 1e4
PROBES = 2048
# Whether a pixel lies between two entries is judged mostly by its chroma.
HUE_STRESS = np.array([0.5, 1, 1, 0.5], np.float32)
# An error this small is rounding, which says nothing of the typical one.
LEAST_ERROR = 0.12


class Objective:
    """The eye's constants as the kernels take them, for pictures on a `(K, 4)` palette.

    `side` is their shorter side. At a greater `distance`, the blur is wider.
    """

    def __init__(self, colors: NDArray[np.uint8], side: int, distance: float = 1.0) -> None:
        self.has_alpha = bool(colors[:, 3].min() < 255)
        pairs = zip(tuning.CLOSE_EYE, tuning.USUAL_EYE, strict=True)
        eye = tuning.Eye(
            *(tuning.by_size(2 if self.has_alpha else len(colors), *pair) for pair in pairs)
        )
        if side <= tuning.SMALL_SIDE:
            eye = tuning.SMALL_EYE
        scales = 1, eye.red_scale, eye.blue_scale, eye.alpha_scale
        decays = eye.luma_decay, eye.red_decay, eye.blue_decay, eye.luma_decay
        self.scales = np.array([XYB_SCALE * scale for scale in scales], np.float32)
        self.overshoot = eye.overshoot
        self.gains = np.array(
            [eye.luma_gain, eye.red_gain, eye.blue_gain, eye.luma_gain], np.float32
        )
        self.decays = np.array([round(decay ** (1 / distance), 3) for decay in decays], np.float32)

    def points(self, colors: NDArray[np.uint8]) -> Points:
        """The `(N, 4)` points of `(N, C)` colours: XYB over black and white, as it is seen."""
        planes = np.empty((1, 4, len(colors)), np.float32)
        place_colors(packed(colors)[None], linear_table(256), self.scales, planes)
        return np.ascontiguousarray(planes[0].T)

    def typical_error(
        self,
        pixels: NDArray[np.uint8],
        fine: NDArray[np.uint8],
        indices: NDArray[np.integer],
        entries: Points,
    ) -> float:
        """The unit of prices: the geometric mean of masked errors, which few pixels cannot sway."""
        probes = spaced_evenly(indices.shape, PROBES)
        points = self.points(pixels.reshape(-1, pixels.shape[-1])[probes])
        errors = np.square(entries[indices.reshape(-1)[probes]] - points).sum(axis=1, dtype=float)
        masks = np.minimum(fine.reshape(-1)[probes] / 255, tuning.PRICED_VISIBILITY)
        errors = (errors * masks)[errors > 0]
        mean = float(np.exp(np.log(errors + LEAST_ERROR).mean())) if len(errors) else 0.0
        return round(mean * tuning.by_size(len(entries), tuning.FEW_COLORS_PRICE, 1), 4)


class Candidates:
    """For each entry, the nearest ones that an opaque pixel may take, and that a soft one may."""

    def __init__(
        self,
        colors: NDArray[np.uint8],
        objective: Objective,
        is_thorough: bool,
        pixels: NDArray[np.uint8] | None = None,
    ) -> None:
        self.points = points = objective.points(colors)
        soft = colors[:, 3] < 255
        # Alpha adds a dimension to search.
        length = LONG_LIST if soft.any() or is_thorough else SHORT_LIST
        numbers = np.empty((len(colors), 2, length), np.int32)
        numbers[:] = np.arange(len(colors))[:, None, None]
        around = neighbours_of(points, length)
        numbers[:, :, : around.shape[1]] = around[:, None]
        if soft.any():
            around = neighbours_of(
                points + soft[:, None] * np.array([0, 0, 0, BARRIER], np.float32), length
            )
            numbers[:, 0, : around.shape[1]] = np.where(soft[around], around[:, :1], around)
        if pixels is not None:
            numbers = _without_other_hues(numbers, colors, pixels)
        self._numbers = numbers.reshape(-1, length)
        self._lists = np.empty((len(self._numbers), LIST_ROWS, length), np.float32)
        for axis in range(4):
            self._lists[:, axis] = points[:, axis].take(self._numbers)
        self._lists[:, 5] = self._numbers

    def priced(self, prices: NDArray[np.float32]) -> NDArray[np.float32]:
        """The lists as the kernel takes them, given each entry's price."""
        lists = self._lists.copy()
        lists[:, 4] = prices.take(self._numbers)
        return lists


def _without_other_hues(
    numbers: NDArray[np.int32], colors: NDArray[np.uint8], pixels: NDArray[np.uint8]
) -> NDArray[np.int32]:
    """Take from `(K, 2, L)` lists the entries that would show as specks of another hue.

    Such an entry stays where the `(H, W, C)` pixels run from the list's own entry towards it.
    """
    entries, own = place(colors, "oklab") * HUE_STRESS, numbers[:, :, :1]
    chroma = entries[:, 1] + 1j * entries[:, 2]
    is_far = np.abs(chroma[numbers] - chroma[own]) > tuning.SPECK_CHROMA
    if not is_far.any():
        return numbers
    probes = pixels.reshape(-1, pixels.shape[-1])[spaced_evenly(pixels.shape, PROBES)]
    points = place(probes, "oklab") * HUE_STRESS
    lists = 2 * nearest(points, entries) + (points[:, 3] > 0)
    flat = numbers.reshape(-1, numbers.shape[2])
    concerned = is_far.reshape(flat.shape).any(axis=1)[lists]
    points, lists = points[concerned], lists[concerned]
    distances = np.add.reduce(
        [np.square(entries[:, axis][flat[lists]] - points[:, [axis]]) for axis in range(4)]
    )
    # A third of the way there is between the two.
    rows, places = np.nonzero(distances < 4 * distances[:, :1])
    between = np.bincount(lists[rows] * flat.shape[1] + places, minlength=flat.size).reshape(
        numbers.shape
    )
    is_link = between > tuning.SPECK_SHARE * between[:, :, :1]
    # A gradient runs both ways, though it may be a small share of the commoner entry's pixels.
    is_gradient = between > tuning.GRADIENT_SHARE * len(probes)
    is_link |= is_among(numbers * len(colors) + own, (own * len(colors) + numbers)[is_gradient])
    return np.where(is_far & ~is_link, own, numbers)
