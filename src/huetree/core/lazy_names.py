"""Names of a package that are imported on first use, so that a command loads only what it runs."""

from collections.abc import Callable, Mapping
from importlib import import_module


def lazy_names(
    package: str, homes: Mapping[str, str]
) -> tuple[Callable[[str], object], Callable[[], list[str]], list[str]]:
    """A package's `__getattr__`, `__dir__` and `__all__`.

    `homes` gives the module of each name, within the package. If that is a package, the name
    stands for all of it.
    """

    def find(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(f"{package}.{homes[name]}")
        return module if hasattr(module, "__path__") else getattr(module, name)

    return find, lambda: sorted(homes), list(homes)
