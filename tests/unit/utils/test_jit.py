"""Compiled code calls registered functions and methods as Python does."""

from typing import NamedTuple

import numba

from sklearn_logic._utils.jit import inline, inline_methods, subroutine


@inline
def scale_value(value, factor=2):
    return value * factor


@inline_methods
class Offset(NamedTuple):
    amount: int

    def shift_value(self, value):
        return scale_value(value) + self.amount


@subroutine
def combine_values(offset, value):
    return offset.shift_value(value) + scale_value(factor=10, value=value)


def test_nested_calls_accept_default_and_keyword_arguments():
    compiled = numba.njit(lambda offset, value: combine_values(offset, value))
    assert compiled(Offset(100), 3) == 136
