"""How Numba types and lowers the structs and pointers that `structs` declares."""

import operator
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global, signature
from numba.extending import lower_builtin, lower_getattr_generic, lower_setattr_generic, models, register_model

from pycontrol.jit.vec import VEC

BYTE_POINTER = ir.IntType(8).as_pointer()
# Converts an address to a pointer. `ptx` replaces it with a version that names the GPU's global memory.
TO_POINTER = "fogtown_to_pointer"


class Field(NamedTuple):
    offset: int
    type: Any
    is_embedded: bool  # a struct or an array inside its parent, as opposed to a value or an address


class StructType(types.Type):
    """A reference to a struct."""

    def __init__(self, name: str, fields: dict[str, Field], size: int, alignment: int) -> None:
        self.fields, self.size, self.alignment = fields, size, alignment
        super().__init__(name)


class PointerType(types.Type):
    def __init__(self, element: Any, stride: int) -> None:
        self.element, self.stride = element, stride
        super().__init__(f"Pointer[{element}]")


register_model(StructType)(models.OpaqueModel)
register_model(PointerType)(models.OpaqueModel)


def emit_to_pointer(builder: Any, address: Any) -> Any:
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(BYTE_POINTER, [address.type]), TO_POINTER)
    if function.is_declaration:
        function.linkage = "linkonce_odr"
        function.attributes.add("alwaysinline")
        body = ir.IRBuilder(function.append_basic_block())
        body.ret(body.inttoptr(function.args[0], BYTE_POINTER))
    return builder.call(function, [address])


def emit_element_pointer(builder: Any, pointer_type: PointerType, pointer: Any, index: Any) -> Any:
    return builder.gep(pointer, [builder.mul(index, index.type(pointer_type.stride))], inbounds=True)


def _emit_load(context: Any, builder: Any, value_type: Any, pointer: Any) -> Any:
    if isinstance(value_type, PointerType):
        return emit_to_pointer(builder, _emit_load(context, builder, types.int64, pointer))
    typed_pointer = builder.bitcast(pointer, context.get_data_type(value_type).as_pointer())
    return context.unpack_value(builder, value_type, typed_pointer, align=16 if value_type == VEC else None)


def emit_store(context: Any, builder: Any, value_type: Any, pointer: Any, value: Any) -> None:
    if isinstance(value_type, StructType):
        word = ir.VectorType(ir.IntType(32), 4) if value_type.alignment == 16 else ir.IntType(8 * value_type.alignment)
        source, target = (builder.bitcast(each, word.as_pointer()) for each in (value, pointer))
        for index in range(value_type.size // value_type.alignment):
            builder.store(builder.load(cgutils.gep(builder, source, index)), cgutils.gep(builder, target, index))
    elif isinstance(value_type, PointerType):
        emit_store(context, builder, types.int64, pointer, builder.ptrtoint(value, cgutils.intp_t))
    else:
        typed_pointer = builder.bitcast(pointer, context.get_data_type(value_type).as_pointer())
        context.pack_value(builder, value_type, value, typed_pointer, align=16 if value_type == VEC else None)


@infer_getattr
class _StructAttributes(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:  # type: ignore[override]
        return struct.fields[name].type if name in struct.fields else None


@lower_getattr_generic(StructType)
def _lower_get_field(context: Any, builder: Any, struct: StructType, value: Any, name: str) -> Any:
    field = struct.fields[name]
    pointer = builder.gep(value, [cgutils.intp_t(field.offset)], inbounds=True)
    return pointer if field.is_embedded else _emit_load(context, builder, field.type, pointer)


@lower_setattr_generic(StructType)
def _lower_set_field(context: Any, builder: Any, call: Any, values: Any, name: str) -> None:
    field = call.args[0].fields[name]
    pointer = builder.gep(values[0], [cgutils.intp_t(field.offset)], inbounds=True)
    emit_store(context, builder, field.type, pointer, context.cast(builder, values[1], call.args[1], field.type))


@infer_global(operator.getitem)
class _GetElement(AbstractTemplate):
    def generic(self, args: Any, kws: Any) -> Any:
        return signature(args[0].element, args[0], types.int64) if isinstance(args[0], PointerType) else None


@infer_global(operator.setitem)
class _SetElement(AbstractTemplate):
    def generic(self, args: Any, kws: Any) -> Any:
        is_pointer = isinstance(args[0], PointerType)
        return signature(types.none, args[0], types.int64, args[0].element) if is_pointer else None


@lower_builtin(operator.getitem, PointerType, types.Integer)
def _lower_get_element(context: Any, builder: Any, call: Any, values: Any) -> Any:
    pointer, element = emit_element_pointer(builder, call.args[0], *values), call.return_type
    return pointer if isinstance(element, StructType) else _emit_load(context, builder, element, pointer)


@lower_builtin(operator.setitem, PointerType, types.Integer, types.Any)
def _lower_set_element(context: Any, builder: Any, call: Any, values: Any) -> Any:
    emit_store(context, builder, call.args[2], emit_element_pointer(builder, call.args[0], *values[:2]), values[2])
    return context.get_dummy_value()
