"""C structs declared as annotated classes, with one layout for NumPy, the CPU and the GPU.

    class Sphere(Struct):
        centre: Vec
        radius: LastLane
        colors: Pointer[Vec]
        neighbors: Annotated[Pointer[int], 4]

`float` and `int` have 32 bits. A pointer is an address on the device that runs the kernel, and one annotated with a
length is an embedded array. Python fills arrays of `Sphere.dtype`, and must keep what they point to alive.
"""

from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, get_args, get_origin, get_type_hints

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import typeof_impl

from pycontrol.jit import intrinsic
from pycontrol.jit.struct_types import BYTE_POINTER, Field, PointerType, StructType, emit_store, emit_to_pointer
from pycontrol.jit.vec import VEC, Vec

Int64 = Annotated[int, np.int64]
UInt32 = Annotated[int, np.uint32]
UInt16 = Annotated[int, np.uint16]
UInt8 = Annotated[int, np.uint8]
# A name for `w` of the `Vec` field before it. Assigning that field overwrites it.
LastLane = Annotated[float, "last lane"]

_SCALARS = {float: np.float32, int: np.int32, bool: np.bool_}


class Pointer[Element]:
    if TYPE_CHECKING:

        def __getitem__(self, index: int) -> Element: ...

        def __setitem__(self, index: int, value: Element) -> None: ...


class _Layout(NamedTuple):
    numba_type: Any
    dtype: np.dtype
    alignment: int
    is_embedded: bool = False


class _StructClass(type):
    dtype: np.dtype
    numba_type: StructType


class Struct(metaclass=_StructClass):
    """Compiled code holds a struct by reference, and assigning one to a field or an element copies it."""

    def __init_subclass__(cls) -> None:
        fields, formats, size, alignment = {}, [], 0, 1
        for name, annotation in get_type_hints(cls, include_extras=True).items():
            layout = _get_layout(float if annotation == LastLane else annotation)
            offset = size - 4 if annotation == LastLane else _round_up(size, layout.alignment)
            fields[name] = Field(offset, layout.numba_type, layout.is_embedded)
            formats.append(layout.dtype)
            size, alignment = offset + layout.dtype.itemsize, max(alignment, layout.alignment)
        size, offsets = _round_up(size, alignment), [field.offset for field in fields.values()]
        cls.dtype = np.dtype({"names": list(fields), "formats": formats, "offsets": offsets, "itemsize": size})
        cls.numba_type = StructType(f"{cls.__module__}.{cls.__qualname__}", fields, size, alignment)


def define_struct(name: str, fields: dict[str, Any]) -> type[Struct]:
    """A struct whose field annotations are computed. `name` must be unique to its layout."""
    return _StructClass(name, (Struct,), {"__annotations__": fields})  # type: ignore[return-value]


def _round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def _get_layout(annotation: Any) -> _Layout:
    if annotation == Vec:
        return _Layout(VEC, np.dtype((np.float32, (4,))), 16)
    if isinstance(annotation, _StructClass):
        return _Layout(annotation.numba_type, annotation.dtype, annotation.numba_type.alignment, is_embedded=True)
    base, detail = get_args(annotation) if get_origin(annotation) is Annotated else (annotation, None)
    if get_origin(base) is Pointer:
        element = _get_layout(get_args(base)[0])
        pointer = PointerType(element.numba_type, element.dtype.itemsize)
        if detail is None:
            return _Layout(pointer, np.dtype(np.int64), 8)
        return _Layout(pointer, np.dtype((element.dtype, (detail,))), element.alignment, is_embedded=True)
    dtype = np.dtype(detail or _SCALARS[base])
    return _Layout(numba.from_dtype(dtype), dtype, dtype.itemsize)


@typeof_impl.register(_StructClass)
def _get_class_type(struct: _StructClass, context: Any) -> Any:
    return types.TypeRef(struct.numba_type)


@intrinsic
def as_pointer(typing_context: Any, source: Any, struct: Any) -> Any:
    """View an address, or the data of a contiguous array, as an array of the class `struct`."""

    def emit_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if isinstance(source, types.Array):
            return builder.bitcast(context.make_array(source)(context, builder, values[0]).data, BYTE_POINTER)
        return emit_to_pointer(builder, values[0])

    return PointerType(struct.instance_type, struct.instance_type.size)(source, struct), emit_code


@intrinsic
def allocate_local(typing_context: Any, struct: Any) -> Any:
    """An uninitialised instance of the class `struct`, on the stack of the calling function."""

    def emit_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        with builder.goto_entry_block():
            storage = builder.alloca(ir.ArrayType(ir.IntType(8), struct.instance_type.size))
        storage.align = 64 if struct.instance_type.size >= 256 else 16  # Embree's packets need 64
        return builder.bitcast(storage, BYTE_POINTER)

    return struct.instance_type(struct), emit_code


@intrinsic
def copy_struct(typing_context: Any, target: Any, source: Any) -> Any:
    return types.void(target, target), lambda context, builder, _, values: emit_store(context, builder, target, *values)


@intrinsic
def get_address(typing_context: Any, reference: Any) -> Any:
    return types.int64(reference), lambda context, builder, _, values: builder.ptrtoint(values[0], cgutils.intp_t)


@intrinsic
def add_atomically(typing_context: Any, counters: Any, index: Any, increment: Any) -> Any:
    """Add to an element of a `Pointer[int]`, and return its previous value."""

    def emit_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        counter = builder.gep(builder.bitcast(values[0], cgutils.int32_t.as_pointer()), [values[1]])
        return builder.atomic_rmw("add", counter, values[2], "monotonic")

    return types.int32(counters, types.int64, types.int32), emit_code
