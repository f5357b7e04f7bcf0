"""The interfaces for users' operators that came before `CustomOp`, as thin layers on it."""

from __future__ import annotations

import itertools
from typing import Any

import jmx
from jmx.operator.definitions import CustomOp, CustomOpProp
from jmx.operator.registration import register

_numbers = itertools.count()


class PythonOp(CustomOpProp):
    """An operator that is its own description. Calling it applies it to Symbols."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.get_symbol(*args, **kwargs)

    def get_symbol(self, *args: Any, **kwargs: Any) -> Any:
        op_type = f"{type(self).__name__}{next(_numbers)}"
        register(op_type)(lambda: self)
        return jmx.sym.Custom(*args, op_type=op_type, **kwargs)

    def need_top_grad(self) -> bool:
        return self.need_top_grad_

    def forward(self, in_data: list[Any], out_data: list[Any]) -> None:
        """Write to `out_data`. By default, the first input."""
        out_data[0][:] = in_data[0]

    def backward(
        self, out_grad: list[Any], in_data: list[Any], out_data: list[Any], in_grad: list[Any]
    ) -> None:
        """Write to `in_grad`. By default, ones."""
        in_grad[0][:] = 1.0

    def create_operator(self, ctx: Any, in_shapes: list[Any], in_dtypes: list[Any]) -> CustomOp:
        return _Adapter(self)

    def _run(self, method: Any, **arrays: list[Any]) -> None:
        """Call `method` on groups of NDArrays, of which it fills the last."""
        method(**arrays)


class NDArrayOp(PythonOp):
    """A `PythonOp` whose methods get NDArrays."""


class NumpyOp(PythonOp):
    """A `PythonOp` whose methods get NumPy arrays."""

    def _run(self, method: Any, **arrays: list[Any]) -> None:
        copies = {key: [each.asnumpy() for each in group] for key, group in arrays.items()}
        method(**copies)
        *_, filled = arrays
        for target, values in zip(arrays[filled], copies[filled]):
            target[:] = values


class _Adapter(CustomOp):
    def __init__(self, op: PythonOp) -> None:
        self._op = op

    def forward(self, is_train: bool, req: Any, in_data: Any, out_data: Any, aux: Any) -> None:
        self._op._run(self._op.forward, in_data=in_data, out_data=out_data)

    def backward(self, req: Any, out_grad: Any, in_data: Any, out_data: Any, in_grad: Any, aux: Any) -> None:
        self._op._run(
            self._op.backward, out_grad=out_grad, in_data=in_data, out_data=out_data, in_grad=in_grad
        )
