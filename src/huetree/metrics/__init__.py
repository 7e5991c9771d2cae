"""Measures of how far a result is from its original. None makes a float copy of an image.

Both may be paths, PIL images, arrays or results of huetree. Grey is compared with colour as equal
channels, different depths on the original's scale, and different colour profiles in sRGB. Alpha is
a channel only if some pixel is not opaque. A pixel that is transparent in both is equal in both,
and one that is masked, NaN or without data in either is left out.

>>> import numpy as np
>>> from huetree.metrics import mae, mse, psnr
>>> original, result = np.uint8([[0, 10]]), np.uint8([[3, 14]])
>>> mae(original, result), mse(original, result), round(psnr(original, result), 2)
(3.5, 12.5, 37.16)
"""

from typing import TYPE_CHECKING

from huetree.core.lazy_names import lazy_names

if TYPE_CHECKING:
    from huetree.metrics.borsotti import borsotti_q as borsotti_q
    from huetree.metrics.color_difference import delta_e as delta_e
    from huetree.metrics.differences import mae as mae
    from huetree.metrics.differences import mse as mse
    from huetree.metrics.differences import psnr as psnr
    from huetree.metrics.differences import sigma as sigma
else:
    _HOMES = {
        "borsotti_q": "borsotti",
        "delta_e": "color_difference",
        "mae": "differences",
        "mse": "differences",
        "psnr": "differences",
        "sigma": "differences",
    }
    __getattr__, __dir__, __all__ = lazy_names(__name__, _HOMES)
