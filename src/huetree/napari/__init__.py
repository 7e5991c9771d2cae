"""A napari plug-in. napari finds it through `napari.yaml`, and nothing else imports it."""
