"""EXIF, XMP and other metadata inside files."""
