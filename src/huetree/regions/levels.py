"""What a hierarchy can tell of its levels without reading a pixel."""

import warnings
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from huetree.core.checks import check_integer
from huetree.core.trees import Tree
from huetree.regions.bands import Bands

# Sums of the same gains in another order differ by less than this.
ROUNDING = 1e-12
# Costs are kept as float32.
COST_ROUNDING = 1e-7
# The curve is searched from the top, in stretches that grow by this factor.
SEARCH_GROWTH = 16
# The counts that are shown when none is asked for.
USUAL_REGIONS, USUAL_CLUSTERS = 100, 12


@dataclass(frozen=True, eq=False, repr=False)
class Levels:
    """A tree and the scale of its errors. `Hierarchy` adds all that needs the image."""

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

    @property
    def usual_count(self) -> int:
        """The count of a notebook's picture and of the command: 100 regions or 12 clusters."""
        count = USUAL_REGIONS if self.connectivity else USUAL_CLUSTERS
        return min(max(count, self.min_count), self.max_count)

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
