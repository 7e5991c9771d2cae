"""TIFF and GeoTIFF."""
