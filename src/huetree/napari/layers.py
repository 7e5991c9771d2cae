"""napari's layers in the terms of the public calls."""

from typing import Any

import numpy as np

from huetree.core.progress import Progress
from huetree.jobs.regions.segment import segment
from huetree.regions.hierarchy import Hierarchy

PLACEMENT = ("scale", "translate", "rotate", "shear", "affine", "units")


def segment_layer(layer: Any, options: dict[str, Any], progress: Progress) -> Hierarchy:
    """`segment` an image layer at its full resolution, with its scale as the spacing."""
    if layer.ndim > 3:
        raise ValueError(
            f"{layer.name} has {layer.ndim} dimensions, and regions have 2 or 3: "
            "right-click the layer and choose Split Stack"
        )
    return segment(
        layer.data[0] if layer.multiscale else layer.data,
        channel_axis=-1 if layer.rgb else None,
        spacing=np.abs(layer.scale).tolist(),
        progress=progress,
        **options,
    )


def placement_of(layer: Any) -> dict[str, Any]:
    """The arguments that lay a new layer exactly over this one."""
    return {name: getattr(layer, name) for name in PLACEMENT}
