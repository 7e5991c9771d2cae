"""Regions as Shapely polygons, beside rasterio's `features.shapes`."""

import shapely
from rasterio import features

import huetree as ht
from benchmarks.tools import best_time, find_images, print_table

FOLDERS = ("science/L7_ETMs.tif", "science/RGB.byte.tif", "large/histology_cmu1.png")
COUNT = 5000


def with_rasterio(labels):
    return [shapely.geometry.shape(outline) for outline, _ in features.shapes(labels, labels > 0)]


def run(folders):
    rows = []
    for path in find_images(folders):
        regions = ht.segment(path).cut(COUNT)
        ours, polygons = best_time(lambda regions=regions: regions.polygons().geometries)
        theirs, _ = best_time(lambda regions=regions: with_rasterio(regions.labels))
        is_valid = shapely.is_valid(polygons).all() and shapely.coverage_is_valid(polygons)
        rows.append(
            [path.stem, 1000 * ours, 1000 * theirs, theirs / ours, "yes" if is_valid else "no"]
        )
    print_table(
        ["image", "ours with the table, ms", "rasterio ms", "ratio", "valid coverage"], rows
    )
