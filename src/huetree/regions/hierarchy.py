"""Every number of regions at once."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huetree.core.checks import check_integer, check_number, check_threads
from huetree.core.progress import Progress, reporting, stage
from huetree.core.trees import Tree
from huetree.formats.inputs import ImageSource
from huetree.formats.reading import MAX_PIXELS, FileSource
from huetree.formats.writing import Target
from huetree.regions.bands import Bands
from huetree.regions.features import Features
from huetree.regions.preview import preview
from huetree.regions.regions import Regions

# Sums of the same gains in another order differ by less than this.
ROUNDING = 1e-12
# Costs are kept as float32.
COST_ROUNDING = 1e-7
# The curve is searched from the top, in stretches that grow by this factor.
SEARCH_GROWTH = 16
# The counts that are shown when none is asked for.
USUAL_REGIONS, USUAL_CLUSTERS = 100, 12


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy:
    """Nested partitions of an image, as `segment` and `cluster` return them.

    Attributes:
        connectivity: 4 or 8 for connected regions, 6, 18 or 26 in a volume, "graph" for those of
            `segment_graph`, and None for clusters.
        smoothness: the weight of the boundary term that it was built with.

    >>> import huetree as ht
    >>> tree = ht.segment([[0, 2, 90, 92, 40]])
    >>> tree.cut(3).labels.tolist(), tree.cut(max_sigma=0.7).count
    ([[1, 1, 3, 3, 2]], 4)
    """

    _tree: Tree
    _bands: Bands
    connectivity: int | str | None
    smoothness: float = 0.0
    # The error of the finest level, in the kernels' units.
    _least_error: float = 0.0
    # As `segment` or `cluster` was told, so that cuts keep to the same cores.
    _threads: int | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the labels: `(H, W)`, `(Z, H, W)` or `(N,)`."""
        return self._bands.mask.shape

    @property
    def criterion(self) -> str:
        """What its top levels follow: "error" or "objects"."""
        return "error" if self._tree.strengths is None else "objects"

    @property
    def min_count(self) -> int:
        """The fewest regions: 1, or the number of separate parts of the mask."""
        return self._tree.roots

    @property
    def max_count(self) -> int:
        """The most regions: the uniform areas, the distinct colours or the superpixels."""
        return len(self._tree.starts)

    def cut(
        self,
        count: int | None = None,
        *,
        max_sigma: float | None = None,
        max_cost: float | None = None,
        markers: ImageSource | None = None,
        min_area: float | None = None,
        refine: bool = False,
        progress: Progress | None = None,
    ) -> Regions:
        """Return `count` regions, or as many as `max_sigma`, `max_cost` or `markers` call for.

        A count that cannot be had gives the nearest that can, and a warning. At every split the
        darker part gets the lower label, so labels convert between levels: see `coarsen`.

        Args:
            max_sigma: gives the fewest regions whose sigma is at most this.
            max_cost: stops before the first merge that adds more than this to the sum of squared
                errors. It gives regions of one grain in images of any size. With objects, the cost
                is the chance, from 0 to 1, that a merge joins two objects: try 0.5.
            markers: an array or an image of whole numbers, 0 where unmarked, or of scribbles in
                colour. Each number grows into the region with that label.
            min_area: no region has fewer pixels, or in a graph less weight. Smaller ones join the
                neighbour that adds the least error. Alone, it starts from the finest level.
            refine: lowers the error further at the same count, by moving borders and exchanging
                regions. Refined cuts do not nest, and are numbered from dark to bright. Clusters
                of one band become the exact optimum: see `Regions.thresholds`. Of objects, only
                the borders move.
            progress: as in `segment`.
        """
        levels = sum(level is not None for level in (count, max_sigma, max_cost, markers))
        if levels > 1 or (levels == 0 and min_area is None):
            raise TypeError("cut takes one of a count, max_sigma, max_cost and markers: cut(100)")
        if not isinstance(refine, bool | np.bool_):
            raise TypeError(f"refine must be True or False, not {refine!r}")
        if markers is not None:
            if refine or min_area is not None:
                unused = "refine" if refine else "min_area"
                raise ValueError(f"`{unused}` could take a marker out of its region: leave it out")
            with reporting(progress):
                return self._grown(markers)
        least = 0.0 if min_area is None else check_number("min_area", min_area, 0)
        if min_area is not None and not self.connectivity:
            raise ValueError(
                "clusters are not connected areas: drop `min_area`, or use `ht.segment`"
            )
        if count is not None:
            level = self._possible(check_integer("count", count, 1))
        elif max_sigma is not None:
            level = self._fewest_within(max_sigma := check_number("max_sigma", max_sigma, 0))
        elif max_cost is not None:
            level = self._left_at(check_number("max_cost", max_cost, 0))
        else:
            level = self.max_count
        with reporting(progress):
            source = self
            if least and level:
                with stage(0.2 if refine else 0.9):
                    source, level = self._sieved(level, least, count is not None, max_sigma)
            regions = source._regions(level, refine, least, self.criterion == "objects")
        if least and (small := np.count_nonzero(regions._moments[1:, 0] < least)):
            message = f"{small:,} regions stay below `min_area`: they touch no other region"
            warnings.warn(message, stacklevel=2)
        return regions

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
        """The image as sRGB with 3 or 4 channels last. Other data is stretched to its range."""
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
        size = f"{self.shape[0]:,} nodes"
        if len(self.shape) > 1:
            size = "×".join(map(str, self.shape[::-1]))
        kind = "regions" if self.connectivity else "clusters"
        return f"<Hierarchy of {self.min_count:,} to {self.max_count:,} {kind}, {size}>"

    def _repr_png_(self) -> bytes | None:
        count = USUAL_REGIONS if self.connectivity else USUAL_CLUSTERS
        count = min(max(count, self.min_count), self.max_count)
        return self.cut(count)._repr_png_() if count and len(self.shape) > 1 else None

    def _grown(self, source: ImageSource) -> Regions:
        from huetree.regions.objects.marker_images import load_markers
        from huetree.regions.objects.markers import grow_markers

        bands, layout = self._bands, self._bands.layout(self.connectivity)
        markers = load_markers(source, bands)
        labels, numbers = grow_markers(self._tree, bands, markers, layout, self._threads)
        count, reached = len(numbers) - 1, replace(bands, mask=labels > 0)
        sigma = float(reached.sigma(Features.of(bands).measure(labels, count)[1]))
        return Regions(labels, count, sigma, reached, self.connectivity, numbers)

    def _regions(self, count: int, refine: bool, min_area: float, borders_only: bool) -> Regions:
        labels = self._tree.labels(count, self._threads)
        error = self._errors(count)[count]
        if refine and count:
            from huetree.regions.refine.cycles import refine_labels

            features, layout = Features.of(self._bands), self._bands.layout(self.connectivity)
            # The subtrees of a sieved tree end at its regions, which are too large to be of use.
            options = self.smoothness, self._threads, None if min_area else self._tree, min_area
            labels, measured, _ = refine_labels(
                features, labels, count, layout, *options, borders_only
            )
            # Where nothing helped, the two differ only by rounding.
            error = min(error, measured)
        sigma = float(self._bands.sigma(error))
        return Regions(labels, count, sigma, self._bands, self.connectivity)

    def _sieved(
        self, count: int, min_area: float, keep_count: bool, max_sigma: float | None
    ) -> tuple[Hierarchy, int]:
        """A hierarchy without small regions and the level to cut, in place of this one's `count`.

        To keep the count or the sigma, it starts from ever finer levels until that can be done.
        """
        from huetree.regions.small_regions import without_small_regions

        features, layout = Features.of(self._bands), self._bands.layout(self.connectivity)
        assert layout is not None
        level, options = count, (layout, min_area, self.smoothness, self._threads)
        while True:
            with stage(0.3):
                labels = self._tree.labels(level, self._threads)
                found = without_small_regions(features, labels, level, *options)
            if found is None:
                return self, count
            sieved = replace(self, _tree=found[0], _least_error=found[1])
            most, sigma = sieved.max_count, sieved.sigma(sieved.max_count)
            if max_sigma is not None and sigma <= max_sigma:
                return sieved, sieved._fewest_within(max_sigma)
            if max_sigma is None and (most >= count or not keep_count):
                return sieved, min(count, most)
            if level == self.max_count:
                asked = f"{count:,}" if keep_count else f"sigma {max_sigma:g}"
                given = f"{most:,} regions" if keep_count else f"sigma {sigma:.4g}"
                warnings.warn(f"giving {given}, not {asked}: lower `min_area`", stacklevel=3)
                return sieved, most
            # What is left over merges by least error, so objects should have little left over.
            is_objects = self.criterion == "objects"
            step = max(count - most, level // 16, 1) if is_objects else level
            level = min(level + step, self.max_count)

    def _left_at(self, max_cost: float) -> int:
        """The count before the first merge that costs more than this."""
        if (strengths := self._tree.strengths) is not None:
            if max_cost > 1:
                raise ValueError("with objects, `max_cost` is a chance from 0 to 1: try 0.5")
            return self.min_count + int(np.count_nonzero(strengths > np.float64(max_cost)))
        unit = self._bands.span * self._bands.unit
        dear = self._tree.gains > np.float64(max_cost) / unit / unit * (1 + COST_ROUNDING)
        return max(len(dear) - int(dear[::-1].argmax()) if dear.any() else 0, self.min_count)

    def _errors(self, most: int) -> NDArray[np.float64]:
        return self._tree.errors(most) + self._least_error

    def _possible(self, count: int) -> int:
        if self.min_count <= count <= self.max_count:
            return count
        if self.max_count == 0:
            cause = "every pixel is masked, NaN or transparent"
        elif count < self.min_count:
            cause = f"the {'mask' if len(self.shape) > 1 else 'graph'} has that many separate parts"
        elif len(self.shape) == 1:
            cause = "the graph has only that many nodes that differ from their neighbours"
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
