"""The error for a bad file, and a flaw that several formats share."""

DAMAGED_PROFILE = "its colour profile is damaged, so it is read as sRGB, as browsers show it"


class ImageError(ValueError):
    """A file cannot be read. The message names the file and the cause."""
