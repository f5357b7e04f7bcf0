"""The classes that users subclass to write an operator in Python."""

from __future__ import annotations

from typing import Any

from jmx.base import MXNetValueError


class CustomOp:
    """The computation of a user's operator. Its methods get lists of NDArrays, and run off the tape."""

    def __init__(self) -> None:
        pass

    def forward(
        self, is_train: bool, req: list[str], in_data: list[Any], out_data: list[Any], aux: list[Any]
    ) -> None:
        """Fill `out_data`, which starts as zeros, with `assign`."""

    def backward(
        self,
        req: list[str],
        out_grad: list[Any],
        in_data: list[Any],
        out_data: list[Any],
        in_grad: list[Any],
        aux: list[Any],
    ) -> None:
        """Fill `in_grad`, which starts as zeros, with `assign`."""

    def assign(self, dst: Any, req: str, src: Any) -> None:
        """Write `src` to `dst`, add it, or do nothing, as `req` says."""
        if req in ("write", "inplace"):
            dst[:] = src
        elif req == "add":
            dst[:] += src
        elif req != "null":
            raise MXNetValueError(f"req must be 'write', 'inplace', 'add' or 'null', not {req!r}")


class CustomOpProp:
    """Describes a user's operator. It is made with the keywords of each call, as strings.

    An operator that is a loss layer, and so makes gradients without `out_grad`, passes `need_top_grad=False`.
    """

    need_top_grad_ = True

    def __init__(self, need_top_grad: bool = True) -> None:
        self.need_top_grad_ = need_top_grad

    def list_arguments(self) -> list[str]:
        return ["data"]

    def list_outputs(self) -> list[str]:
        return ["output"]

    def list_auxiliary_states(self) -> list[str]:
        return []

    def infer_shape(self, in_shape: list[Any]) -> tuple[Any, ...]:
        """The shapes of the arguments, the outputs and any auxiliary states. An unknown one comes as `[]`."""
        return in_shape, [in_shape[0]] * len(self.list_outputs()), []

    def infer_type(self, in_type: list[Any]) -> tuple[Any, ...]:
        """As `infer_shape`, for dtypes."""
        first = in_type[0] if in_type else "float32"
        return in_type, [first] * len(self.list_outputs()), [first] * len(self.list_auxiliary_states())

    def infer_storage_type(self, in_stype: list[str]) -> tuple[list[str], ...]:
        """As `infer_shape`, for storage types."""
        return (
            in_stype,
            ["default"] * len(self.list_outputs()),
            ["default"] * len(self.list_auxiliary_states()),
        )

    def infer_storage_type_backward(
        self,
        ograd_stype: list[str],
        in_stype: list[str],
        out_stype: list[str],
        igrad_stype: list[str],
        aux_stype: list[str],
    ) -> tuple[list[str], ...]:
        """A hint: `in_grad` is dense, and each gradient takes the storage type of the buffer that it goes to."""
        groups = ograd_stype, in_stype, out_stype, igrad_stype, aux_stype
        return tuple(["default"] * len(each) for each in groups)

    def declare_backward_dependency(
        self, out_grad: list[int], in_data: list[int], out_data: list[int]
    ) -> list[int]:
        """Which arrays backward reads. It is given all of them, but one that reads no `out_grad` is a loss."""
        return [*(out_grad if self.need_top_grad_ else ()), *in_data, *out_data]

    def create_operator(self, ctx: Any, in_shapes: list[Any], in_dtypes: list[Any]) -> CustomOp:
        return CustomOp()
