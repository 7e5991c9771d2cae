"""Measures of how far a result is from its original. None makes a float copy of an image.

Both may be paths, PIL images, arrays or results of huetree. Grey is compared with colour as equal
channels, different depths on the original's scale, and different colour profiles in sRGB. Alpha is
a channel only if some pixel is not opaque. A pixel that is transparent in both is equal in both,
and one that is masked, NaN or without data in either is left out.

>>> import numpy as np
>>> original, result = np.uint8([[0, 10]]), np.uint8([[3, 14]])
>>> mae(original, result), mse(original, result), round(psnr(original, result), 2)
(3.5, 12.5, 37.16)
"""

from huetree.metrics.borsotti import borsotti_q
from huetree.metrics.color_difference import delta_e
from huetree.metrics.differences import mae, mse, psnr, sigma

__all__ = ["borsotti_q", "delta_e", "mae", "mse", "psnr", "sigma"]
