"""The jobs on Dask arrays, and the clusters that they run on."""
