"""huetree beside its peers, measured in the same run: `python -m benchmarks NAME [FOLDER...]`.

A benchmark is one file here or in a subfolder. It has a docstring, `FOLDERS` (its defaults, below
`../shared/data`) and `run(folders)`.
"""
