"""The only module that uses private names of Numba.

It holds the disk cache and the compilation of the functions and methods that kernels
call, and exposes the names that code generation in `intrinsics` needs.
"""

import hashlib
import inspect
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from uuid import uuid4

import numba
from llvmlite import binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.codegen import Codegen, JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult, Flags, compile_extra
from numba.core.errors import NumbaError
from numba.core.registry import cpu_target
from numba.core.serialize import dumps
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    Signature,
    fold_arguments,
    infer_global,
)
from numba.extending import infer_getattr, lower_builtin

__all__ = [
    "BaseContext",
    "NumbaError",
    "Signature",
    "cgutils",
    "compile_cached",
    "register_function",
    "register_method",
]

# Without the runtime, Numba neither allocates nor counts references.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_CALLEE_OPTIONS = _OPTIONS | {"nopython": True, "no_cpython_wrapper": True}

_METHOD_TEMPLATES: dict[tuple[type, str], type[AbstractTemplate]] = {}
_CHECKSUM_SIZE = hashlib.sha256().digest_size


def _hash_source() -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


# Read at import, since an upgrade may replace the files before the first call.
_SOURCE_HASH = _hash_source()


def compile_cached[Function: Callable[..., object]](function: Function) -> Function:
    """Compile a function for each signature at its first call; cache it on disk."""
    dispatcher = numba.njit(nogil=True, pipeline_class=_KernelCompiler, **_OPTIONS)(
        function
    )
    dispatcher._cache = _DiskCache(function)
    return dispatcher


class _DiskCache(NullCache):
    """A file with a checksum for each signature, version of the source and CPU.

    Numba's own cache misses a change to a callee in another file, lets two processes
    assign one file to different signatures, and raises on a corrupt file or where no
    directory is writable.
    """

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function

    def _locate_file(
        self, signature: tuple[types.Type, ...], codegen: Codegen
    ) -> tuple[CompileResultCacheImpl, Path]:
        """Return the serializer and the path; raise OSError if none is writable."""
        try:
            serializer = CompileResultCacheImpl(self._function)
        except RuntimeError as error:
            raise OSError from error
        key = (
            *(_SOURCE_HASH, tuple(signature), codegen.magic_tuple()),
            *(numba.__version__, numba.config.BOUNDSCHECK, numba.config.OPT),
        )
        suffix = hashlib.sha256(str(key).encode()).hexdigest()[:16]
        directory = Path(serializer.locator.get_cache_path())
        return serializer, directory / f"{serializer.filename_base}.{suffix}.nbc"

    def load_overload(
        self, sig: tuple[types.Type, ...], target_context: BaseContext
    ) -> CompileResult | None:
        target_context.refresh()
        with suppress(OSError):
            serializer, path = self._locate_file(sig, target_context.codegen())
            content = path.read_bytes()
            checksum, payload = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
            if hashlib.sha256(payload).digest() == checksum:
                return serializer.rebuild(target_context, pickle.loads(payload))
        return None

    def save_overload(self, sig: tuple[types.Type, ...], cres: CompileResult) -> None:
        with suppress(OSError):
            serializer, path = self._locate_file(sig, cres.codegen)
            if serializer.check_cachable(cres):
                payload = dumps(serializer.reduce(cres))
                temporary_path = path.with_name(f"{uuid4().hex}.tmp")
                temporary_path.write_bytes(hashlib.sha256(payload).digest() + payload)
                os.replace(temporary_path, path)


class _KernelLibrary(JITCodeLibrary):
    """The code of a kernel, which LLVM's full pipeline optimizes only once.

    Numba would run it on each function first, and add passes for reference counts.
    """

    def _optimize_functions(self, ll_module: llvm.ModuleRef) -> None:
        # These remove the copies of arrays and tuples, which are most of Numba's IR.
        ll_module.data_layout = self.codegen._data_layout
        manager = llvm.create_new_module_pass_manager()
        manager.add_sroa_pass()
        manager.add_instruction_combine_pass()
        manager.add_simplify_cfg_pass()
        manager.run(ll_module, self.codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        builder = self.codegen._pass_builder()
        builder.getModulePassManager().run(self._final_module, builder)


class _KernelCompiler(Compiler):
    def compile_extra(self, func: Callable[..., object]) -> CompileResult:
        codegen = self.state.targetctx.codegen()
        self.state.library = _KernelLibrary(codegen, func.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(func)


class _CalleeLibrary(_KernelLibrary):
    """The LLVM IR of a function that only compiled code calls.

    Numba would optimize it with all of its own callees and emit machine code, at each
    nesting level. Only the kernel that it is linked into needs either.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


@cache
def _compile_callee(
    function: Callable[..., object],
    argument_types: tuple[types.Type, ...],
    forceinline: bool,
) -> CompileResult:
    """Compile a function to LLVM IR, once for all of its callers."""
    flags = Flags()
    cpu_target.options.parse_as_flags(
        flags, _CALLEE_OPTIONS | {"forceinline": forceinline}
    )
    flags.no_compile = True
    context = cpu_target.target_context
    library = _CalleeLibrary(context.codegen(), function.__qualname__)
    return compile_extra(
        context.typing_context,
        context,
        function,
        argument_types,
        None,
        flags,
        {},
        library,
    )


def _create_call_template(
    function: Callable[..., object], forceinline: bool, is_method: bool = False
) -> type[AbstractTemplate]:
    """Register the lowering of calls to ``function``; return their typing template."""

    class CallTemplate(AbstractTemplate):
        key = staticmethod(function)

        def generic(
            self, args: tuple[types.Type, ...], kws: dict[str, types.Type]
        ) -> Signature:
            python_signature = inspect.signature(function)
            args = fold_arguments(
                python_signature,
                (self.this, *args) if is_method else args,
                kws,
                lambda index, parameter, argument_type: argument_type,
                lambda index, parameter, default: types.Omitted(default),
                lambda index, parameter, star_types: types.StarArgTuple(star_types),
            )
            signature = _compile_callee(function, args, forceinline).signature
            signature = signature.replace(pysig=python_signature)
            return signature.as_method() if is_method else signature

    @lower_builtin(function, types.VarArg(types.Any))
    def lower_call(
        context: BaseContext,
        builder: ir.IRBuilder,
        signature: Signature,
        arguments: tuple[ir.Value, ...],
    ) -> ir.Value:
        callee = _compile_callee(function, signature.args, forceinline)
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, signature, arguments)

    return CallTemplate


def register_function(function: Callable[..., object], *, forceinline: bool) -> None:
    """Let compiled code call a function."""
    infer_global(function, types.Function(_create_call_template(function, forceinline)))


def register_method(owner: type, name: str, method: FunctionType) -> None:
    """Let compiled code call a method of a ``NamedTuple`` class, inlined.

    Numba can only overload a name for all named tuples, which would hide a field of
    that name in any user's tuple. `_MethodResolver` resolves it for ``owner`` alone.
    """
    _METHOD_TEMPLATES[owner, name] = _create_call_template(method, True, is_method=True)


@infer_getattr
class _MethodResolver(AttributeTemplate):
    key = types.BaseNamedTuple

    def generic_resolve(
        self, instance: types.BaseNamedTuple, name: str
    ) -> types.Type | None:
        template = _METHOD_TEMPLATES.get((instance.instance_class, name))
        return template and types.BoundFunction(template, instance)
