"""Checks of a Symbol's outputs and gradients. Arrays come as a list in the Symbol's order, or as a dict."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from jmx import ndarray as nd
from jmx.base import MXNetValueError
from jmx.context import Context, current_context
from jmx.engine import keys
from jmx.test_utils.comparisons import assert_almost_equal

__all__ = ["check_numeric_gradient", "check_symbolic_backward", "check_symbolic_forward", "simple_forward"]


def _by_name(given: Any, names: Sequence[str]) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return dict(given)
    if given is not None and len(given) != len(names):
        raise MXNetValueError(f"expected an array for each of {list(names)}, got {len(given)}")
    return dict(zip(names, () if given is None else given))


def _arrays(given: Any, names: Sequence[str], ctx: Context | None, dtype: Any) -> dict[str, nd.NDArray]:
    return {
        name: nd.array(value, ctx, None if isinstance(value, nd.NDArray) else dtype)
        for name, value in _by_name(given, names).items()
    }


def _bound(sym: Any, location: Any, aux_states: Any, ctx: Context | None, dtype: Any, grad_req: Any) -> Any:
    arguments = _arrays(location, sym.list_arguments(), ctx, dtype)
    states = _arrays(aux_states, sym.list_auxiliary_states(), ctx, dtype)
    gradients = {name: nd.zeros_like(array) for name, array in arguments.items()}
    return sym.bind(ctx or current_context(), arguments, gradients, grad_req, states)


def simple_forward(sym: Any, ctx: Context | None = None, is_train: bool = False, **inputs: Any) -> Any:
    """The outputs for NumPy inputs, as NumPy arrays; a single output alone."""
    outputs = [each.asnumpy() for each in _bound(sym, inputs, None, ctx, None, "null").forward(is_train)]
    return outputs[0] if len(outputs) == 1 else outputs


def check_symbolic_forward(
    sym: Any,
    location: Any,
    expected: Any,
    rtol: float | None = None,
    atol: float | None = None,
    aux_states: Any = None,
    ctx: Context | None = None,
    equal_nan: bool = False,
    dtype: Any = np.float32,
) -> list[nd.NDArray]:
    """Raise unless the outputs at `location` are as `expected`. Gives them."""
    executor = _bound(sym, location, aux_states, ctx, dtype, "null")
    outputs = dict(zip(sym.list_outputs(), executor.forward()))
    for name, wanted in _by_name(expected, sym.list_outputs()).items():
        assert_almost_equal(outputs[name], wanted, rtol, atol, (name, "the expected output"), equal_nan)
    return executor.outputs


def check_symbolic_backward(
    sym: Any,
    location: Any,
    out_grads: Any,
    expected: Any,
    rtol: float | None = None,
    atol: float | None = None,
    aux_states: Any = None,
    grad_req: Any = "write",
    ctx: Context | None = None,
    *,
    equal_nan: bool = False,
    dtype: Any = np.float32,
) -> dict[str, nd.NDArray]:
    """Raise unless the gradients at `location` are as `expected`. Gives them."""
    executor = _bound(sym, location, aux_states, ctx, dtype, grad_req)
    executor.forward(is_train=True)
    executor.backward(_arrays(out_grads, sym.list_outputs(), ctx, dtype))
    for name, wanted in _by_name(expected, sym.list_arguments()).items():
        if (gradient := executor.grad_dict.get(name)) is not None:
            assert_almost_equal(
                gradient, wanted, rtol, atol, (f"the gradient of {name}", "expected"), equal_nan
            )
    return executor.grad_dict


def check_numeric_gradient(
    sym: Any,
    location: Any,
    aux_states: Any = None,
    numeric_eps: float | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    grad_nodes: Any = None,
    use_forward_train: bool = True,
    ctx: Context | None = None,
    *,
    dtype: Any = np.float32,
) -> None:
    """Raise unless the gradients of `grad_nodes` (by default all) agree with central differences."""
    names = list(sym.list_arguments() if grad_nodes is None else grad_nodes)
    executor = _bound(sym, location, aux_states, ctx, dtype, dict.fromkeys(names, "write"))
    step = numeric_eps or float(np.finfo(dtype).eps) ** (1 / 3)

    def forward() -> list[nd.NDArray]:
        with keys.using(0):
            return executor.forward(use_forward_train)

    heads = [np.random.uniform(0.1, 1.1, output.shape) for output in forward()]
    executor.backward(
        [nd.array(head, ctx, each.dtype) for head, each in zip(heads, executor.outputs)], use_forward_train
    )

    def weighted_sum(name: str, values: np.ndarray) -> float:
        executor.arg_dict[name][:] = values
        return sum(float(np.sum(output.asnumpy() * head)) for output, head in zip(forward(), heads))

    for name in names:
        centre = executor.arg_dict[name].asnumpy()
        slopes = np.zeros_like(centre)
        for index in np.ndindex(centre.shape):
            nudge = np.zeros_like(centre)
            nudge[index] = step
            slopes[index] = (weighted_sum(name, centre + nudge) - weighted_sum(name, centre - nudge)) / (
                2 * step
            )
        executor.arg_dict[name][:] = centre
        assert_almost_equal(
            executor.grad_dict[name], slopes, rtol, atol, (f"the gradient of {name}", "its estimate")
        )
