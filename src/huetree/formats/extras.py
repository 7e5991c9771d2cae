"""Packages that only some formats need."""

from importlib import import_module
from typing import Any


def import_extra(module: str, extra: str, purpose: str) -> Any:
    """Import a module, or say which extra of huetree installs it."""
    try:
        return import_module(module)
    except ImportError:
        raise ImportError(f"{purpose} needs an extra: pip install 'huetree[{extra}]'") from None
