"""huetree beside its peers, measured in the same run: `python -m benchmarks NAME [FOLDER...]`.

A benchmark is one file here. It has a docstring, `FOLDERS` (its default folders, below
`../shared/data`) and `run(folders)`.
"""
