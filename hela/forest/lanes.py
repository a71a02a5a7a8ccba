"""Sixteen float32 values that numba keeps in vector registers.

The split search scores four features against four thresholds in one instruction. numba does not find that by itself,
so the few operations are spelled out here. LLVM lowers them to whatever the processor has: AVX-512, AVX2 or NEON.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_intrinsic: Any = intrinsic  # its callers do not pass the first argument
Lowering = tuple[Any, Callable[..., Any]]


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


LANES = Lanes()


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, count: int) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), ir.VectorType(ir.FloatType(), count).as_pointer())


def _repeating_load(count: int) -> Any:
    """An intrinsic `(array, offset)` that fills the lanes with `count` consecutive values, over and over."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = builder.load(_address(context, builder, signature, arguments, count), align=4)
        pattern = ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), [lane % count for lane in range(WIDTH)])
        return builder.shuffle_vector(values, values, pattern)

    return intrinsic(lambda typing, array, offset: (LANES(array, types.intp), lower))


def _arithmetic(operation: str) -> Any:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, operation)(*arguments)

    return intrinsic(lambda typing, left, right: (LANES(LANES, LANES), lower))


load_one, load_four, load = _repeating_load(1), _repeating_load(4), _repeating_load(WIDTH)
add, subtract, multiply = _arithmetic("fadd"), _arithmetic("fsub"), _arithmetic("fmul")


@_intrinsic
def zeros(typing: Any) -> Lowering:
    return LANES(), lambda *_: ir.Constant(_VECTOR, [0.0] * WIDTH)


@_intrinsic
def store(typing: Any, array: Any, offset: Any, lanes: Any) -> Lowering:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, WIDTH), align=4)

    return types.void(array, types.intp, LANES), lower


@_intrinsic
def add_if_left(typing: Any, total: Any, value: Any, feature: Any, threshold: Any) -> Lowering:
    """`total + value` in the lanes where `feature <= threshold`, and `total` in the others."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, value, feature, threshold = arguments
        is_left = builder.fcmp_ordered("<=", feature, threshold)
        return builder.fadd(total, builder.select(is_left, value, ir.Constant(_VECTOR, [-0.0] * WIDTH)))

    return LANES(LANES, LANES, LANES, LANES), lower
