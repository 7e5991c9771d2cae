"""A shrunk file's bytes, with an account of what was done."""

from typing import Literal, Self, TypeAlias

How: TypeAlias = Literal["palette", "lossless", "original"]


class Shrunk(bytes):
    """The bytes of a file that `shrink` made.

    `how` says whether its pixels were reduced to a palette, stored losslessly, or whether the whole
    file is the original. A palette version has `colors` entries and the perceptual `score`.
    `removed` names the metadata that went, and `note` says why a file was left alone.
    """

    how: How
    colors: int | None
    score: float
    removed: tuple[str, ...]
    note: str | None

    def __new__(
        cls,
        data: bytes,
        how: How = "original",
        colors: int | None = None,
        score: float = 100.0,
        removed: tuple[str, ...] = (),
        note: str | None = None,
    ) -> Self:
        self = super().__new__(cls, data)
        vars(self).update(how=how, colors=colors, score=score, removed=removed, note=note)
        return self

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"cannot assign to {name!r}: a result is immutable")
