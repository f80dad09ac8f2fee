"""Keyword arguments, as the library's structs of options."""

import operator
from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, Generic, TypeVar

from ._errors import InvalidArgument

Extents = tuple[int, int, int, int]
Choice = TypeVar("Choice", bound=Enum)
Options = TypeVar("Options")
Made = TypeVar("Made")


def choice(kind: type[Choice], name: str, word: str) -> Choice:
    """The member that `word` names. A hyphen may stand for an underscore."""
    try:
        return kind[str(word).replace("-", "_")]
    except KeyError:
        words = ", ".join(map(repr, kind.__members__))
        raise InvalidArgument(f"{name} is {word!r}, but must be one of {words}") from None


def extents_of(name: str, given: Sequence[int]) -> Extents:
    try:
        x, y, z, t = map(operator.index, given)
    except (TypeError, ValueError):
        raise InvalidArgument(f"{name} is {given!r}, but must be four ints: x, y, z, t") from None
    return x, y, z, t


def filled(options: Options, **values: object) -> Options:
    """Sets the members whose values are not None."""
    for name, value in values.items():
        if value is not None:
            try:
                setattr(options, name, value)
            except TypeError:
                raise InvalidArgument(f"{name} cannot be {value!r}") from None
    return options


class Latest(Generic[Made]):
    """Keeps what was last made from keyword arguments, for as long as they stay the same."""

    def __init__(self) -> None:
        self._kept: tuple[dict[str, Any], Made] | None = None

    def get(self, make: Callable[..., Made], *arguments: object, options: dict[str, Any]) -> Made:
        if self._kept is None or self._kept[0] != options:
            self._kept = None
            self._kept = (options, make(*arguments, **options))
        return self._kept[1]
