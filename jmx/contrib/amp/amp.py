"""The public functions of mixed precision."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from jmx import gluon
from jmx.base import MXNetError
from jmx.contrib.amp import policy as lists
from jmx.contrib.amp.activation import activate, active_policy
from jmx.contrib.amp.conversion import with_casts, with_half_variables
from jmx.contrib.amp.loss_scaler import init_trainer, scale_loss, unscale
from jmx.contrib.amp.policy import Condition, Policy, half_dtype
from jmx.ops import OPERATORS
from jmx.symbol import Symbol

__all__ = [
    "autocast",
    "convert_hybrid_block",
    "convert_model",
    "convert_symbol",
    "init",
    "init_trainer",
    "list_conditional_fp32_ops",
    "list_fp32_ops",
    "list_loss_output_functions",
    "list_lp16_fp32_ops",
    "list_lp16_ops",
    "list_lp16_use_fp32_params",
    "list_widest_type_cast",
    "scale_loss",
    "unscale",
]

Names = Iterable[str] | None
Conditions = Iterable[Condition] | None


def init(
    target_dtype: Any = "float16",
    target_precision_ops: Names = None,
    conditional_fp32_ops: Conditions = None,
    fp32_ops: Names = None,
) -> None:
    """Turn mixed precision on for the whole process. Parameters and their gradients stay float32.

    Args:
        target_dtype: ``"float16"``, or ``"bfloat16"``, which has float32's range and needs no loss scaling.
        target_precision_ops, fp32_ops: More operators to run in `target_dtype`, or in float32.
        conditional_fp32_ops: ``(operator, attribute, values)`` for which an operator runs in float32.
    """
    activate(Policy(target_dtype, target_precision_ops, fp32_ops, conditional_fp32_ops))


@contextlib.contextmanager
def autocast(target_dtype: Any = "bfloat16", **options: Any) -> Iterator[None]:
    """`init` for the length of a `with` block. With None, mixed precision is off in it."""
    previous = active_policy()
    activate(None) if target_dtype is None else init(target_dtype, **options)
    try:
        yield
    finally:
        activate(previous)


def convert_symbol(
    sym: Symbol,
    target_dtype: Any = "float16",
    target_dtype_ops: Names = None,
    fp32_ops: Names = None,
    conditional_fp32_ops: Conditions = None,
    excluded_sym_names: Collection[str] | None = None,
    data_names: Collection[str] | None = None,
    cast_optional_params: bool = False,
) -> Symbol:
    """`sym` with the casts of mixed precision as nodes, so that it needs no `init`. Its outputs stay float32.

    With `cast_optional_params`, arguments that are needed only in `target_dtype` are declared so, except
    for `data_names`.
    """
    policy = Policy(target_dtype, target_dtype_ops, fp32_ops, conditional_fp32_ops)
    heads = with_casts(sym._heads, policy, {}, excluded_sym_names or (), widen_outputs=True)
    if cast_optional_params:
        heads = with_half_variables(
            heads, policy.half, set(sym.list_arguments()) - set(data_names or ["data"])
        )
    return Symbol(heads)


def convert_model(
    sym: Symbol,
    arg_params: dict[str, Any],
    aux_params: dict[str, Any],
    target_dtype: Any = "float16",
    target_dtype_ops: Names = None,
    fp32_ops: Names = None,
    conditional_fp32_ops: Conditions = None,
    excluded_sym_names: Collection[str] | None = None,
    cast_optional_params: bool = False,
) -> tuple[Symbol, dict[str, Any], dict[str, Any]]:
    """`convert_symbol`, and new dicts of parameters in the dtypes that the new Symbol declares."""
    inputs = set(sym.list_arguments()) - arg_params.keys()
    choices = (target_dtype_ops, fp32_ops, conditional_fp32_ops, excluded_sym_names)
    converted = convert_symbol(sym, target_dtype, *choices, inputs, cast_optional_params)
    before, after = sym.attr_dict(), converted.attr_dict()
    narrowed = {name for name in arg_params if before.get(name) != after.get(name)}
    arguments = {name: it.astype(target_dtype) if name in narrowed else it for name, it in arg_params.items()}
    return converted, arguments, dict(aux_params)


def convert_hybrid_block(
    block: gluon.HybridBlock,
    target_dtype: Any = "float16",
    target_dtype_ops: Names = None,
    fp32_ops: Names = None,
    conditional_fp32_ops: Conditions = None,
    excluded_sym_names: Collection[str] | None = None,
    ctx: Any = None,
    cast_optional_params: bool = False,
) -> gluon.SymbolBlock:
    """A copy of a hybridized block that has run, in mixed precision, on `ctx` or else where `block` is."""
    if not getattr(block, "_cached_graph", None):
        raise MXNetError("converting a block needs its graph: call hybridize(), and run it once")
    inputs, graph = block._cached_graph
    parameters = {name: each for name, each in block.collect_params().items() if name in graph.list_inputs()}
    arrays = {name: each.list_data()[0] for name, each in parameters.items()}
    choices = (target_dtype_ops, fp32_ops, conditional_fp32_ops, excluded_sym_names)
    graph, arrays, _ = convert_model(graph, arrays, {}, target_dtype, *choices, cast_optional_params)
    converted = gluon.SymbolBlock(graph, inputs)
    for name, parameter in converted.collect_params().items():
        parameter._load_init(
            arrays[name], ctx or parameters[name].list_ctx(), cast_dtype=True, dtype_source="saved"
        )
    return converted


def list_lp16_ops(target_dtype: Any) -> list[str]:
    """The operators that run in `target_dtype`."""
    half_dtype(target_dtype)
    return list(lists.PRODUCTS)


def list_fp32_ops(target_dtype: Any) -> list[str]:
    """The operators that run in float32."""
    half_dtype(target_dtype)
    return list(lists.IN_FLOAT32)


def list_conditional_fp32_ops(target_dtype: Any) -> list[Condition]:
    """The operators that run in float32 for some values of an attribute."""
    half_dtype(target_dtype)
    return list(lists.CONDITIONS)


def list_loss_output_functions(target_dtype: Any) -> list[str]:
    """The layers that make their own gradient, which `scale_loss` cannot reach."""
    half_dtype(target_dtype)
    return list(lists.LOSS_LAYERS)


def list_lp16_fp32_ops(target_dtype: Any) -> list[str]:
    """The operators that run in the dtype of their inputs. Where those are mixed, only products take 16 bits."""
    listed = {*list_lp16_ops(target_dtype), *lists.IN_FLOAT32}
    return sorted({op.name for op in OPERATORS.values()} - listed)


list_widest_type_cast = list_lp16_fp32_ops


def list_lp16_use_fp32_params(target_dtype: Any) -> list[str]:
    """The operators that take 16-bit data beside float32 parameters."""
    return [name for name in list_lp16_fp32_ops(target_dtype) if OPERATORS[name].aux]
