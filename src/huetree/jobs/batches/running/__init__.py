"""Running the tasks of a batch, here or on a cluster, into their output folders."""
