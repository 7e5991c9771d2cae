"""The plug-in in a real viewer. `make test-napari` installs napari and gives it a screen."""

import threading

import dask.array
import numpy as np
import pytest
from region_twins import coffee

import huetree as ht

napari = pytest.importorskip("napari", reason="needs napari: run make test-napari")
PHOTO = coffee()[::4, ::4]
VOLUME = np.random.default_rng(0).normal(0, 3, (12, 20, 24))
VOLUME[3:9, 5:15, 6:18] += 50


@pytest.fixture(scope="module")
def window(qapp):
    viewer = napari.Viewer()
    yield viewer
    viewer.close()


@pytest.fixture
def viewer(window):
    yield window
    window.layers.clear()
    window.dims.ndisplay = 2


@pytest.fixture
def panel(viewer):
    """The widget, opened as from the Plugins menu."""
    dock, widget = viewer.window.add_plugin_dock_widget("huetree", "Segment")
    yield widget
    viewer.window.remove_dock_widget(dock)


@pytest.fixture
def shows(viewer, qtbot):
    """Wait until the layer of that name holds these labels."""

    def wait(name, labels):
        def check():
            assert name in viewer.layers
            assert np.array_equal(viewer.layers[name].data, labels)

        qtbot.waitUntil(check, timeout=30_000)

    return wait


def test_the_slider_goes_through_the_counts_of_one_build(viewer, panel, shows, qtbot):
    tree = ht.segment(PHOTO)
    viewer.add_image(PHOTO, name="cup", translate=(5, 7))
    plain = viewer.screenshot(flash=False)
    panel.build.native.click()
    shows("cup regions", tree.cut(100).labels)
    assert not np.array_equal(viewer.screenshot(flash=False), plain)
    assert viewer.layers["cup regions"].translate.tolist() == [5, 7]
    built = panel.hierarchy
    for stop in range(40, -1, -1):
        panel.slider.value = stop
    shows("cup regions", tree.cut(1).labels)
    panel.slider.value += 1
    shows("cup regions", tree.cut(2).labels)
    del viewer.layers["cup regions"]
    panel.regions.value = 777
    shows("cup regions", tree.cut(777).labels)
    assert panel.hierarchy is built


@pytest.mark.parametrize("criterion", ["error", "objects"])
@pytest.mark.parametrize("image", [PHOTO, VOLUME], ids=["2-D", "3-D"])
def test_regions_grow_from_painted_markers(viewer, panel, shows, image, criterion):
    is_flat = image is PHOTO
    scale = (1, 1) if is_flat else (3, 1, 1)
    axis = -1 if is_flat else None
    tree = ht.segment(image, channel_axis=axis, spacing=scale, criterion=criterion)
    viewer.add_image(image, name="it", scale=scale)
    panel.criterion.value = criterion
    panel.build.native.click()
    shows("it regions", tree.cut(100).labels)
    panel.painting.value = True
    markers = viewer.layers.selection.active
    assert (markers.name, markers.mode, tuple(markers.scale)) == ("it markers", "paint", scale)
    markers.brush_size = 3
    markers.paint((5, 10, 12)[-markers.ndim :], 4)
    markers.paint((0, 1, 1)[-markers.ndim :], 9)
    shows("it regions", tree.cut(markers=markers.data).labels)
    assert np.unique(viewer.layers["it regions"].data).tolist() == [4, 9]
    markers.undo()
    shows("it regions", np.full(tree.shape, 4))
    viewer.dims.ndisplay = markers.ndim
    panel.painting.value = False
    shows("it regions", tree.cut(100).labels)


def test_the_window_lives_while_it_builds_and_can_cancel(viewer, panel, qtbot, monkeypatch):
    resume, stopped = threading.Event(), threading.Event()

    def slow_segment(*_, progress, **__):
        progress(0.4)
        resume.wait(30)
        try:
            progress(0.5)
        except Exception:
            stopped.set()
            raise

    monkeypatch.setattr("huetree.napari.layers.segment", slow_segment)
    viewer.add_image(PHOTO)
    panel.build.native.click()
    qtbot.waitUntil(lambda: panel.bar.value == 40 and panel.bar.visible, timeout=30_000)
    panel.cancel.native.click()
    resume.set()
    assert stopped.wait(30)
    assert (len(viewer.layers), panel.status.text(), panel.bar.visible) == (1, "Cancelled.", False)


def test_a_lazy_pyramid_is_cut_at_full_size_and_leaves_other_results(viewer, panel, shows):
    viewer.add_image(PHOTO[:50], name="first")
    panel.build.native.click()
    shows("first regions", ht.segment(PHOTO[:50]).cut(100).labels)
    levels = [dask.array.from_array(PHOTO[::step, ::step], chunks=64) for step in (1, 2)]
    panel.image.value = viewer.add_image(levels, name="slide")
    panel.build.native.click()
    shows("slide regions", ht.segment(PHOTO).cut(100).labels)
    assert viewer.layers["first regions"].data.shape == (50, 150)


@pytest.mark.parametrize(
    ("image", "advice"),
    [(np.zeros((2, 5, 6, 7)), "Split Stack"), (np.float32([[0, 1], [2, np.inf]]), "infinity")],
)
def test_a_refusal_shows_in_the_panel(viewer, panel, qtbot, image, advice):
    viewer.add_image(image, contrast_limits=(0, 2))
    panel.build.native.click()
    qtbot.waitUntil(lambda: advice in panel.status.text(), timeout=30_000)
    assert panel.build.visible and not panel.slider.enabled
