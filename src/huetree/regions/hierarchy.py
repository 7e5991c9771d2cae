"""Every number of regions at once."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huetree.core.checks import check_integer, check_number, check_threads
from huetree.core.trees import Tree
from huetree.formats.reading import MAX_PIXELS, FileSource
from huetree.formats.writing import Target
from huetree.regions.bands import Bands
from huetree.regions.preview import preview
from huetree.regions.regions import Regions

# Sums of the same gains in another order differ by less than this.
ROUNDING = 1e-12
# The curve is searched from the top, in stretches that grow by this factor.
SEARCH_GROWTH = 16
# The counts that are shown when none is asked for.
USUAL_REGIONS, USUAL_CLUSTERS = 100, 12


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy:
    """Nested partitions of an image, as `segment` and `cluster` return them.

    Attributes:
        connectivity: 4 or 8 for connected regions, None for clusters.
        smoothness: the weight of the boundary term that it was built with.

    >>> import huetree as ht
    >>> tree = ht.segment([[0, 2, 90, 92, 40]])
    >>> tree.cut(3).labels.tolist(), tree.cut(max_sigma=0.7).count
    ([[1, 1, 3, 3, 2]], 4)
    """

    _tree: Tree
    _bands: Bands
    connectivity: int | None
    smoothness: float = 0.0
    # The error of the finest level, in the kernels' units.
    _least_error: float = 0.0
    # As `segment` or `cluster` was told, so that cuts keep to the same cores.
    _threads: int | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        """The image's height and width."""
        return self._bands.mask.shape

    @property
    def min_count(self) -> int:
        """The fewest regions: 1, or the number of separate parts of the mask."""
        return self._tree.roots

    @property
    def max_count(self) -> int:
        """The most regions: the uniform areas, the distinct colours or the superpixels."""
        return len(self._tree.starts)

    def cut(
        self, count: int | None = None, *, max_sigma: float | None = None, refine: bool = False
    ) -> Regions:
        """Return `count` regions, or the fewest whose sigma is at most `max_sigma`.

        A count that cannot be had gives the nearest that can, and a warning. At every split the
        darker part gets the lower label, so labels convert between levels: see `coarsen`.

        `refine` lowers the error further at the same count, by moving borders and exchanging
        regions. Refined cuts do not nest, and are numbered from dark to bright.
        """
        if (count is None) == (max_sigma is None):
            raise TypeError("cut takes either a count or max_sigma, as in cut(100)")
        if not isinstance(refine, bool | np.bool_):
            raise TypeError(f"refine must be True or False, not {refine!r}")
        if count is None:
            count = self._fewest_within(check_number("max_sigma", max_sigma, 0))
        else:
            count = self._possible(check_integer("count", count, 1))
        labels = self._tree.labels(count, self._threads)
        error = self._errors(count)[count]
        if refine and count:
            from huetree.regions.refine.cycles import refine_cut

            options = self.connectivity, self.smoothness, self._threads
            labels, measured = refine_cut(self._bands, labels, count, *options, tree=self._tree)
            # Where nothing helped, the two differ only by rounding.
            error = min(error, measured)
        return Regions(labels, count, float(self._bands.sigma(error)), self._bands)

    @overload
    def sigma(self, counts: int) -> float: ...
    @overload
    def sigma(self, counts: ArrayLike) -> NDArray[np.float64]: ...
    def sigma(self, counts: Any) -> Any:
        """The sigma of the unrefined cut at one count, or at each of many, without cutting.

        As in `cut`, a count that cannot be had stands for the nearest that can.
        """
        asked = np.asarray(counts)
        if asked.size and asked.dtype.kind not in "iu":
            raise TypeError(f"counts must be whole numbers, not {asked.dtype} values")
        if (asked < 1).any():
            raise ValueError(f"counts must be at least 1, not {asked.min()}")
        possible = asked.astype(np.float64).clip(self.min_count, self.max_count).astype(np.intp)
        sigmas = self._bands.sigma(self._errors(int(possible.max(initial=0)))[possible])
        return sigmas if asked.ndim else float(sigmas)

    def split_label(self, count: int) -> int:
        """The label `s` that splits into `s` and `s + 1` on the way from `count` to `count + 1`.

        So `cut(count).labels == finer - (finer > s)`, where `finer = cut(count + 1).labels`.
        """
        count = check_integer("count", count, self.min_count, self.max_count - 1)
        return int(np.count_nonzero(self._tree.starts[:count] < self._tree.starts[count]))

    def coarsen(self, labels: ArrayLike, count: int, to: int) -> NDArray[np.int32]:
        """Convert any array of labels of `cut(count)` into those of the coarser `cut(to)`.

        >>> import huetree as ht
        >>> ht.segment([[0, 2, 90, 92, 40]]).coarsen([1, 2, 3, 4, 5], 5, to=2).tolist()
        [1, 1, 2, 2, 2]
        """
        count = check_integer("count", count, self.min_count, self.max_count)
        to = check_integer("to", to, self.min_count, count)
        labels = np.asarray(labels)
        if labels.dtype.kind not in "iu":
            raise TypeError(f"labels must be whole numbers, not {labels.dtype} values")
        if labels.min(initial=0) < 0 or labels.max(initial=0) > count:
            raise ValueError(f"labels must be from 0 to {count}, as those of cut({count}) are")
        return np.asarray(self._tree.ancestors(count, to)[labels])

    def linkage(self, count: int) -> NDArray[np.float64]:
        """The levels above `count` as a SciPy linkage matrix, whose leaf `i` is label `i + 1`.

        A height is the root of twice the rise in squared error, as in SciPy's Ward linkage, raised
        where need be so that heights never fall. Separate parts of a mask join last.
        """
        rows = self._tree.linkage(self._possible(check_integer("count", count, 1)))
        heights = np.sqrt(2 * rows[:, 2]) * self._bands.span * self._bands.unit
        rows[:, 2] = np.maximum.accumulate(heights)
        return rows

    def preview(self) -> NDArray[np.uint8]:
        """The image as `(H, W, 3)` or `(H, W, 4)` sRGB. Other data is stretched to its range."""
        return np.array(preview(self._bands), order="C")

    def save(self, target: Target) -> None:
        """Write a `.npz` file for `Hierarchy.load`. It contains the whole image."""
        from huetree.regions.storage import Stored, save_hierarchy

        options = self.connectivity, self.smoothness, self._least_error
        save_hierarchy(Stored(self._tree, self._bands, *options), target)

    @staticmethod
    def load(
        source: FileSource, *, threads: int | None = None, max_pixels: int = MAX_PIXELS
    ) -> Hierarchy:
        """Read what `save` wrote. A file that is damaged or too large raises `ImageError`."""
        from huetree.regions.storage import load_hierarchy

        threads, max_pixels = check_threads(threads), check_integer("max_pixels", max_pixels, 1)
        return Hierarchy(*load_hierarchy(source, max_pixels, threads), threads)

    def __repr__(self) -> str:
        height, width = self.shape
        kind = "regions" if self.connectivity else "clusters"
        return f"<Hierarchy of {self.min_count:,} to {self.max_count:,} {kind}, {width}×{height}>"

    def _repr_png_(self) -> bytes | None:
        count = USUAL_REGIONS if self.connectivity else USUAL_CLUSTERS
        count = min(max(count, self.min_count), self.max_count)
        return self.cut(count)._repr_png_() if count else None

    def _errors(self, most: int) -> NDArray[np.float64]:
        return self._tree.errors(most) + self._least_error

    def _possible(self, count: int) -> int:
        if self.min_count <= count <= self.max_count:
            return count
        if self.max_count == 0:
            cause = "every pixel is masked, NaN or transparent"
        elif count < self.min_count:
            cause = "the mask has that many separate parts"
        elif self.connectivity:
            cause = (
                f"the image has only that many {'pixels' if self.smoothness else 'uniform areas'}"
            )
        else:
            cause = "there are only that many distinct colours or superpixels to cluster"
        possible = min(max(count, self.min_count), self.max_count)
        warnings.warn(f"giving {possible:,} regions, not {count:,}: {cause}", stacklevel=3)
        return possible

    def _fewest_within(self, max_sigma: float) -> int:
        most = self.min_count
        while True:
            most = min(max(most, 256) * SEARCH_GROWTH, self.max_count)
            sigmas = self._bands.sigma(self._errors(most)[self.min_count :])
            within = sigmas <= max_sigma * (1 + ROUNDING)
            if within[-1]:
                return self.min_count + int(within.argmax())
            if most == self.max_count:
                warnings.warn(
                    f"giving sigma {sigmas[-1]:.4g}, not {max_sigma:g}: that is the finest level, "
                    "so raise `superpixels`",
                    stacklevel=3,
                )
                return most
