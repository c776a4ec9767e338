"""Validate the ids of nodes and rules."""

from collections.abc import Iterable
from numbers import Integral

import numpy as np


def check_ids(ids: int | Iterable[int], count: int, name: str, noun: str) -> list[int]:
    """Return the argument ``name`` as a list of indices into ``count`` items."""
    indices = list(ids) if isinstance(ids, Iterable) else [ids]
    for index in indices:
        is_integer = isinstance(index, Integral) and not isinstance(
            index, bool | np.bool_
        )
        if not (is_integer and 0 <= index < count):
            raise ValueError(
                f"{name} has {index!r}, but the model has {count} {noun}, whose ids "
                "are the integers from 0."
            )
    return list(map(int, indices))
