"""The error for a bad file."""


class ImageError(ValueError):
    """A file cannot be read. The message names the file and the cause."""
