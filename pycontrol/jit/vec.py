"""Four floats in one SIMD register, for points, directions and colours in compiled code.

The fourth lane takes part in arithmetic but not in `dot` or `cross`, so it can hold an extra value such as a depth.
"""

import math
import operator
from typing import Annotated, Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, lower_getattr, models, register_model, type_callable

from pycontrol.jit import f32, inline, intrinsic

Vec = Annotated[Any, "four floats"]  # it exists only in compiled code

_INT = ir.IntType(32)
_LANES = ir.VectorType(ir.FloatType(), 4)
_FMA_FLAGS = ("contract",)


class VecType(types.Type):
    def __init__(self) -> None:
        super().__init__("Vec")


VEC = VecType()


@register_model(VecType)
class _VecModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vec_type: Any) -> None:
        super().__init__(manager, vec_type, _LANES)


@infer_getattr
class _VecAttributes(AttributeTemplate):
    key = VecType

    def generic_resolve(self, value: Any, name: str) -> Any:  # type: ignore[override]
        return types.float32 if name in ("x", "y", "z", "w") else None


def _shuffle_lanes(builder: Any, value: Any, *lanes: int) -> Any:
    return builder.shuffle_vector(value, value, ir.Constant(ir.VectorType(_INT, 4), lanes))


def _broadcast_to_lanes(context: Any, builder: Any, value: Any, value_type: Any) -> Any:
    if value_type == VEC:
        return value
    scalar = context.cast(builder, value, value_type, types.float32)
    return _shuffle_lanes(builder, builder.insert_element(_LANES(None), scalar, _INT(0)), 0, 0, 0, 0)


def _define_operator(instruction: str, function: Any) -> None:
    @type_callable(function)
    def infer_type(context: Any) -> Any:
        return lambda left, right: VEC if VEC in (left, right) else None

    @lower_builtin(function, VEC, VEC)
    @lower_builtin(function, VEC, types.Number)
    @lower_builtin(function, types.Number, VEC)
    def lower_operator(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = [_broadcast_to_lanes(context, builder, *pair) for pair in zip(values, signature.args, strict=True)]
        return getattr(builder, instruction)(*operands, flags=_FMA_FLAGS)


for _instruction, _name in (("fadd", "add"), ("fsub", "sub"), ("fmul", "mul"), ("fdiv", "truediv")):
    _define_operator(_instruction, getattr(operator, _name))
    _define_operator(_instruction, getattr(operator, "i" + _name))

for _lane, _name in enumerate("xyzw"):
    lower_getattr(VecType, _name)(lambda _, builder, __, value, lane=_lane: builder.extract_element(value, _INT(lane)))


@intrinsic
def vec(typing_context: Any, x: Any, y: Any, z: Any, w: Any) -> Any:
    def emit_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = _LANES(None)
        for lane, pair in enumerate(zip(values, signature.args, strict=True)):
            result = builder.insert_element(result, context.cast(builder, *pair, types.float32), _INT(lane))
        return result

    return VEC(x, y, z, w), emit_code


@intrinsic
def splat(typing_context: Any, value: Any) -> Any:
    return VEC(value), lambda context, builder, _, values: _broadcast_to_lanes(context, builder, values[0], value)


@intrinsic
def replace_w(typing_context: Any, value: Any, w: Any) -> Any:
    def emit_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.insert_element(values[0], values[1], _INT(3))

    return VEC(VEC, types.float32), emit_code


@intrinsic
def dot(typing_context: Any, a: Any, b: Any) -> Any:
    def emit_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        x, y, z = (builder.extract_element(builder.fmul(*values), _INT(lane)) for lane in range(3))
        return builder.fadd(builder.fadd(x, y), z)

    return types.float32(VEC, VEC), emit_code


@intrinsic
def cross(typing_context: Any, a: Any, b: Any) -> Any:
    def emit_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def rotate_lanes(value: Any) -> Any:
            return _shuffle_lanes(builder, value, 1, 2, 0, 3)

        a, b = values
        return rotate_lanes(builder.fsub(builder.fmul(a, rotate_lanes(b)), builder.fmul(rotate_lanes(a), b)))

    return VEC(VEC, VEC), emit_code


@intrinsic
def clamp_max(typing_context: Any, value: Any, limit: Any) -> Any:
    def emit_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        ceiling = _broadcast_to_lanes(context, builder, values[1], limit)
        return builder.select(builder.fcmp_ordered("<", values[0], ceiling), values[0], ceiling)

    return VEC(VEC, limit), emit_code


def _define_extremum(name: str) -> Any:
    @intrinsic
    def extremum(typing_context: Any, a: Any, b: Any) -> Any:
        def emit_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(_LANES, [_LANES] * 2), name)
            return builder.call(function, values, fastmath=("nnan", "nsz"))

        return VEC(VEC, VEC), emit_code

    return extremum


# Lane by lane, of vectors that hold no NaN.
minimum, maximum = _define_extremum("llvm.minnum.v4f32"), _define_extremum("llvm.maxnum.v4f32")


def _emit_vec_pointer(context: Any, builder: Any, source_type: Any, source: Any, index: Any) -> Any:
    if isinstance(source_type, types.Array):
        source = context.make_array(source_type)(context, builder, source).data
    return cgutils.gep(builder, builder.bitcast(source, _LANES.as_pointer()), index)


@intrinsic
def load_vec(typing_context: Any, source: Any, index: Any) -> Any:
    """The `index`th group of four floats in a contiguous array, or after a pointer."""

    def emit_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_emit_vec_pointer(context, builder, source, *values), align=4)

    return VEC(source, types.int64), emit_code


@intrinsic
def store_vec(typing_context: Any, target: Any, index: Any, value: Any) -> Any:
    def emit_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _emit_vec_pointer(context, builder, target, *values[:2]), align=4)

    return types.void(target, types.int64, VEC), emit_code


@intrinsic
def unpack_bytes(typing_context: Any, word: Any) -> Any:
    """The four unsigned bytes of a 32-bit word, lowest first."""

    def emit_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.uitofp(builder.bitcast(values[0], ir.VectorType(ir.IntType(8), 4)), _LANES)

    return VEC(types.uint32), emit_code


@intrinsic
def get_float_bits(typing_context: Any, value: Any) -> Any:
    return types.int32(types.float32), lambda context, builder, _, values: builder.bitcast(values[0], _INT)


@intrinsic
def exact_sqrt(typing_context: Any, value: Any) -> Any:
    """On a GPU, `math.sqrt` is an approximation."""

    def emit_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.call(builder.module.declare_intrinsic("llvm.sqrt", [ir.FloatType()]), values)

    return types.float32(types.float32), emit_code


@intrinsic
def exp2(typing_context: Any, value: Any) -> Any:
    """The exponential that a GPU has as an instruction."""

    def emit_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.call(builder.module.declare_intrinsic("llvm.exp2", [ir.FloatType()]), values)

    return types.float32(types.float32), emit_code


@inline
def normalize(value: Vec) -> Vec:
    return value * (np.float32(1) / math.sqrt(dot(value, value) + np.float32(1e-30)))


@inline
def lerp(a: Vec, b: Vec, t: float) -> Vec:
    return a + (b - a) * t


@inline
def compute_luminance(color: Vec) -> float:
    return dot(color, vec(0.2126, 0.7152, 0.0722, 0))


@inline
def clamp[Number: (int, float)](value: Number, low: Number, high: Number) -> Number:
    return min(max(value, low), high)


@inline
def saturate(value: float) -> float:
    return clamp(value, f32(0), f32(1))
