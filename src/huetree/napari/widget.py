"""The panel: build a hierarchy once, then cut it by count or by painted markers."""

from functools import partial
from typing import Any

import napari
import numpy as np
from magicgui import widgets
from numpy.typing import NDArray
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QLabel

from huetree.jobs.batches.outcomes import explain
from huetree.napari.layers import placement_of, segment_layer
from huetree.napari.worker import Worker
from huetree.regions.hierarchy import Hierarchy
from huetree.regions.levels import USUAL_REGIONS
from huetree.regions.merging.building import MAX_SMOOTHNESS
from huetree.regions.regions import Regions

# The slider's stops are spaced by a factor, but no two have the same count.
SLIDER_STOPS = 500
# One step below 0, the smoothness is left to the criterion.
AUTOMATIC = -0.25


class SegmentWidget(widgets.Container):
    """Its results are ordinary labels layers. `hierarchy` is the one that was built last."""

    def __init__(self, viewer: napari.Viewer) -> None:
        self.image = widgets.create_widget(annotation=napari.layers.Image, label="image")
        self.criterion = widgets.ComboBox(label="criterion", choices=["error", "objects"])
        self.criterion.tooltip = "Regions with the least error, or regions that follow objects"
        self.smoothness = widgets.FloatSpinBox(
            label="smoothness", min=AUTOMATIC, max=MAX_SMOOTHNESS, step=0.25, value=AUTOMATIC
        )
        self.smoothness.native.setSpecialValueText("automatic")
        self.smoothness.tooltip = "How much compact regions are preferred; 1 suits superpixels"
        self.build = widgets.PushButton(text="Build")
        self.bar = widgets.ProgressBar(label="building", max=100)
        self.cancel = widgets.PushButton(text="Cancel")
        self.painting = widgets.CheckBox(text="paint markers instead")
        self.regions = widgets.SpinBox(label="regions", min=1, value=USUAL_REGIONS)
        self.slider = widgets.Slider(label=" ", readout=False)
        self.status = QLabel("Choose an image layer, and build.", wordWrap=True)
        building = [self.image, self.criterion, self.smoothness, self.build, self.bar, self.cancel]
        cutting = [self.regions, self.slider, self.painting]
        super().__init__(widgets=building + cutting)
        self.status.setTextFormat(Qt.TextFormat.PlainText)
        self.native.layout().addWidget(self.status)
        self.native.layout().addStretch()

        self.hierarchy: Hierarchy | None = None
        self._viewer, self._worker = viewer, Worker(self.native)
        self._source: Any = None
        self._layers: dict[str, Any] = {}
        self._stops: NDArray[np.int64] = np.ones(1, np.int64)
        self._scribbles: NDArray[Any] | None = None
        self._worker.advanced.connect(lambda share: setattr(self.bar, "value", int(100 * share)))
        self._worker.failed.connect(lambda error: self._rest(explain(error)))
        self.build.changed.connect(self._start_building)
        self.cancel.changed.connect(lambda: self._rest("Cancelled."))
        self.slider.changed.connect(lambda at: setattr(self.regions, "value", self._stops[at]))
        self.regions.changed.connect(self._cut)
        self.painting.changed.connect(self._cut)
        self._enable(building=False)

    def _enable(self, *, building: bool) -> None:
        self.build.visible, self.bar.visible, self.cancel.visible = not building, building, building
        self.painting.enabled = can_cut = self.hierarchy is not None and not building
        self.regions.enabled = self.slider.enabled = can_cut and not self.painting.value

    def _rest(self, message: str) -> None:
        self._worker.cancel()
        self._enable(building=False)
        self.status.setText(message)

    def _start_building(self) -> None:
        source = self.image.value
        if source is None:
            return self._rest("Open an image first.")
        smoothness = self.smoothness.value if self.smoothness.value >= 0 else None
        options = {"criterion": self.criterion.value, "smoothness": smoothness}
        self.status.clear()
        self.bar.value = 0
        self._enable(building=True)
        self._worker.run(partial(segment_layer, source, options), partial(self._adopt, source))

    def _adopt(self, source: Any, hierarchy: Hierarchy) -> None:
        least, most = hierarchy.min_count, hierarchy.max_count
        if not most:
            return self._rest("There are no regions: every pixel is NaN or transparent.")
        # The layers of another image are the user's results, and stay as they are.
        same_shape = self.hierarchy and self.hierarchy.shape == hierarchy.shape
        if source != self._source or not same_shape:
            self._layers = {}
        self.hierarchy, self._source = hierarchy, source
        self._stops = np.unique(np.geomspace(least, most, SLIDER_STOPS).round().astype(np.int64))
        with self.regions.changed.blocked(), self.slider.changed.blocked():
            self.regions.range, self.slider.max = (least, most), len(self._stops) - 1
        self._cut()

    def _cut(self) -> None:
        hierarchy, count = self.hierarchy, self.regions.value
        assert hierarchy is not None
        self._enable(building=False)
        if self.painting.value:
            return self._start_painting()
        with self.slider.changed.blocked():
            self.slider.value = int(np.searchsorted(self._stops, count))
        self._worker.run(lambda progress: hierarchy.cut(count, progress=progress), self._show)

    def _start_painting(self) -> None:
        self._layer("regions")
        markers, self._scribbles = self._layer("markers"), None
        self._viewer.layers.selection.active = markers
        markers.mode = "paint"
        # Undo and redo show only as `set_data`.
        for event in (markers.events.paint, markers.events.set_data):
            event.connect(self._grow)
        self._grow()

    def _grow(self) -> None:
        hierarchy, markers = self.hierarchy, self._layers.get("markers")
        if not (hierarchy and markers and self.painting.enabled and self.painting.value):
            return
        if self._scribbles is not None and np.array_equal(markers.data, self._scribbles):
            return
        scribbles = self._scribbles = np.array(markers.data)
        if scribbles.any():
            self._worker.run(
                lambda tell: hierarchy.cut(markers=scribbles, progress=tell), self._show
            )
        else:
            self._layer("regions").data = np.zeros_like(scribbles)
            self._rest("Paint each object, and the background, with a label of its own.")

    def _show(self, regions: Regions) -> None:
        self._layer("regions").data = regions.labels
        self.status.setText(f"Regions: {regions.count:,}. Error: σ = {regions.sigma:.4g}")

    def _layer(self, kind: str) -> Any:
        """The labels layer for the "regions" or the "markers", made anew if it was deleted."""
        assert self.hierarchy is not None
        if self._layers.get(kind) not in list(self._viewer.layers):
            self._layers[kind] = self._viewer.add_labels(
                np.zeros(self.hierarchy.shape, np.int32),
                name=f"{self._source.name} {kind}",
                opacity=0.5 if kind == "regions" else 1.0,
                **placement_of(self._source),
            )
        return self._layers[kind]
