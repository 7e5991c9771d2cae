"""The default dither, which optimises each pixel for the eye."""

from dataclasses import dataclass

from huetree.core.checks import check_integer, check_number
from huetree.palettes.dithers.base import Dither
from huetree.palettes.perceptual import tuning
from huetree.palettes.remap_buffers import RemapBuffers


@dataclass(frozen=True)
class Perceptual(Dither):
    """Direct binary search: each pixel takes the entry that looks best for its bytes.

    It mixes entries, and levels of alpha, only where that lowers the error that the eye sees. Flat
    areas stay flat. It suits a palette that is near the picture's colours.

    Attributes:
        sweeps: how many times each pixel chooses.
        price: what a bit of the file costs. 0 ignores bytes, and 20 saves about a fifth of them.
    """

    sweeps: int = 2
    price: float = tuning.BIT_PRICE

    def __post_init__(self) -> None:
        check_integer("sweeps", self.sweeps, 1, 100)
        check_number("price", self.price, 0, 1000)

    def remap(self, buffers: RemapBuffers) -> None:
        from huetree.palettes.perceptual.indices import optimize_indices

        optimize_indices(buffers, self.sweeps, self.price)
