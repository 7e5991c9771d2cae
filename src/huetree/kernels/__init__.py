"""Compiled loops over arrays. No files, no options, no validation.

The sources in this folder are never imported. The build writes each to `portable/`, and some to
`avx2/` as well; only those folders are searched, so a kernel that was not compiled is an import
error. Both builds give the same bytes.
"""

import os

import numpy as np


def _builds() -> list[str]:
    # Asking NumPy also honours NPY_DISABLE_CPU_FEATURES, which is how the tests reach both builds.
    simd = np.show_config(mode="dicts")["SIMD Extensions"]
    usable = {*simd.get("baseline", ()), *simd.get("found", ())}
    return ["avx2", "portable"] if usable & {"AVX2", "X86_V3"} else ["portable"]


__path__ = [f"{__path__[0]}{os.sep}{build}" for build in _builds()]
