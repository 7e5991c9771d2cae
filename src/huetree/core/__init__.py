"""What every other part builds on: colour, moments, trees, Ward's linkage, threads and checks."""
