"""The palette methods. Pass one as `method=`, by its name or, to set its options, as an object.

To add a method, write a subclass of `Method` in a file of its own, and give it a line here.
"""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, cast

from huetree.core.lazy_names import lazy_names
from huetree.palettes.methods.base import Method as Method

if TYPE_CHECKING:
    from huetree.palettes.methods.art2 import Art2 as Art2
    from huetree.palettes.methods.auto import Auto as Auto
    from huetree.palettes.methods.kmeans import KMeans as KMeans
    from huetree.palettes.methods.max_error import MaxError as MaxError
    from huetree.palettes.methods.median_cut import MedianCut as MedianCut
    from huetree.palettes.methods.octree import Octree as Octree
    from huetree.palettes.methods.octree_means import OctreeMeans as OctreeMeans
    from huetree.palettes.methods.optimal_cut import OptimalCut as OptimalCut
    from huetree.palettes.methods.popularity import Popularity as Popularity
    from huetree.palettes.methods.som import Som as Som
    from huetree.palettes.methods.ward import Ward as Ward

# Each method's name, which is that of its file, and its class. Only those in use are imported.
_CLASSES = {
    "auto": "Auto",
    "kmeans": "KMeans",
    "optimal-cut": "OptimalCut",
    "max-error": "MaxError",
    "octree": "Octree",
    "octree-means": "OctreeMeans",
    "popularity": "Popularity",
    "median-cut": "MedianCut",
    "art2": "Art2",
    "som": "Som",
    "ward": "Ward",
}
_HOMES = {title: name.replace("-", "_") for name, title in _CLASSES.items()}
_find = lazy_names(__name__, _HOMES)[0]


class _Methods(Mapping[str, type[Method]]):
    def __getitem__(self, name: str) -> type[Method]:
        return cast("type[Method]", _find(_CLASSES[name]))

    def __iter__(self) -> Iterator[str]:
        return iter(_CLASSES)

    def __len__(self) -> int:
        return len(_CLASSES)


METHODS = _Methods()
if not TYPE_CHECKING:
    __all__ = ["METHODS", "Method", *_CLASSES.values()]
    __getattr__ = _find
