"""Calls between compiled code and a C library."""

import ctypes
from collections.abc import Callable
from typing import Any

import llvmlite.binding
import numba
from llvmlite import ir
from numba.core import cgutils

from pycontrol.jit import intrinsic
from pycontrol.jit.struct_types import BYTE_POINTER
from pycontrol.jit.structs import Struct


def link_procedure(library: ctypes.CDLL, name: str, argument_count: int) -> Callable[..., None]:
    """A procedure of 64-bit arguments. Linking by name keeps kernels cacheable; a captured pointer would not."""
    llvmlite.binding.add_symbol(name, ctypes.cast(getattr(library, name), ctypes.c_void_p).value)
    return numba.types.ExternalFunction(name, numba.void(*[numba.int64] * argument_count))


def define_callback(function: Any, parameter: type[Struct]) -> Callable[[], int]:
    """A compiled function that returns the address of `void callback(parameter *)`, which calls `function`."""

    @intrinsic
    def get_callback_address(typing_context: Any) -> Any:
        def emit_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            callback_type = ir.FunctionType(ir.VoidType(), [BYTE_POINTER])
            callback = cgutils.get_or_insert_function(builder.module, callback_type, f"callback_{function.__name__}")
            if callback.is_declaration:
                callback.linkage = "internal"
                body = ir.IRBuilder(callback.append_basic_block())
                context.add_linking_libs([emit_call(body, function, (parameter.numba_type,), callback.args)])
                body.ret_void()
            return builder.ptrtoint(callback, cgutils.intp_t)

        return numba.int64(), emit_code

    return get_callback_address


def emit_call(builder: Any, function: Any, argument_types: tuple, arguments: Any) -> Any:
    """Call a compiled function that returns nothing and cannot raise. Returns the library that defines it."""
    function.compile(argument_types)
    result = function.overloads[argument_types]
    context = result.target_context
    callee = context.declare_function(builder.module, result.fndesc)
    context.call_conv.call_function(builder, callee, result.signature.return_type, argument_types, arguments)
    return result.library
