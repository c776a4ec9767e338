"""Decorators that compile Python with Numba.

Compiled code never allocates: the caller passes in every buffer. Numba can then
omit reference counting, which would dominate the time for small nodes and for
compilation.
"""

from collections.abc import Callable
from types import FunctionType
from typing import SupportsInt

import numba
import numpy as np

from sklearn_logic._utils.numba_compat import (
    compile_cached,
    register_function,
    register_method,
)

# Casts for compiled code. An unsigned index skips the negative-index check.
signed: Callable[[SupportsInt], int] = np.int64  # type: ignore[assignment]
unsigned: Callable[[SupportsInt], int] = np.uint64  # type: ignore[assignment]


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    """Compile a function that Python calls, and cache the machine code on disk."""
    if numba.config.DISABLE_JIT:  # Compiled arithmetic does not warn either.
        return np.errstate(all="ignore")(function)
    return compile_cached(function)


def inline[Function: Callable[..., object]](function: Function) -> Function:
    """Make a function callable from kernels, and inline it at each call site."""
    register_function(function, forceinline=True)
    return function


def subroutine[Function: Callable[..., object]](function: Function) -> Function:
    """Make a function callable from kernels, without forcing it to be inlined."""
    register_function(function, forceinline=False)
    return function


def inline_methods[Class: type](cls: Class) -> Class:
    """Make the public methods of a ``NamedTuple`` callable from kernels, inlined.

    A kernel is specialized for each class that it receives, so one kernel serves all
    classes with the same methods.
    """
    for name, member in vars(cls).items():
        if isinstance(member, FunctionType) and not name.startswith("_"):
            register_method(cls, name, member)
    return cls
