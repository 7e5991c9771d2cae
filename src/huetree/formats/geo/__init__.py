"""Maps: where their pixels lie, and the files that hold their polygons."""
