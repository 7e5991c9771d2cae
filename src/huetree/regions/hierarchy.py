"""Every number of regions at once."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from huetree.core.checks import check_integer, check_number, check_threads
from huetree.core.progress import Progress, reporting, stage
from huetree.formats.inputs import ImageSource
from huetree.formats.reading import MAX_PIXELS, FileSource
from huetree.formats.writing import Target
from huetree.regions.features import Features
from huetree.regions.levels import Levels
from huetree.regions.pictures import preview
from huetree.regions.regions import Regions


class Hierarchy(Levels):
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
                from huetree.regions.small_regions import sieve

                with stage(0.2 if refine else 0.9):
                    source, level = sieve(self, level, least, count is not None, max_sigma)
            regions = source._regions(level, refine, least, self.criterion == "objects")
        if least and (small := np.count_nonzero(regions._moments[1:, 0] < least)):
            message = f"{small:,} regions stay below `min_area`: they touch no other region"
            warnings.warn(message, stacklevel=2)
        return regions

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
        count = self.usual_count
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
