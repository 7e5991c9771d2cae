"""Region graphs, the grids that they come from, and merging them into a tree."""
