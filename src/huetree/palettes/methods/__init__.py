"""The palette methods. Pass one as `method=`, by its name or, to set its options, as an object.

To add a method, write a subclass of `Method` in a file of its own, and list it in `METHODS`.
"""

from huetree.palettes.methods.auto import Auto
from huetree.palettes.methods.base import Method

METHODS: dict[str, type[Method]] = {method.name: method for method in (Auto,)}

__all__ = ["METHODS", "Auto", "Method"]
