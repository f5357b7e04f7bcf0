"""Modules without parameters whose computation is Python code."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from typing import Any

from jmx import ndarray
from jmx.base import MXNetValueError
from jmx.checkpoint import Params
from jmx.module.base_module import DEFAULT_INITIALIZER, DEFAULT_OPTIMIZER_PARAMS, BaseModule
from jmx.module.inputs import Padding, parse_data_desc
from jmx.ndarray import NDArray


class PythonModule(BaseModule):
    """Subclasses define `_compute_output_shapes`, `forward`, `backward` and the getters."""

    #: Of the last batch, if it was a prediction.
    _padding: Padding | None = None

    def __init__(
        self,
        data_names: Sequence[str],
        label_names: Sequence[str] | None,
        output_names: Sequence[str],
        logger: Any = logging,
    ) -> None:
        super().__init__(logger)
        self._data_names, self._label_names = list(data_names), list(label_names or ())
        self._output_names = output_names
        self._data_shapes: Any = None
        self._label_shapes: Any = None
        self._output_shapes: Any = None

    def _compute_output_shapes(self) -> Any:
        """Pairs of name and shape, worked out from `_data_shapes` and `_label_shapes`."""
        raise NotImplementedError

    def bind(
        self,
        data_shapes: Any,
        label_shapes: Any = None,
        for_training: bool = True,
        inputs_need_grad: bool = False,
        force_rebind: bool = False,
        shared_module: Any = None,
        grad_req: Any = "write",
    ) -> None:
        if grad_req != "write":
            raise MXNetValueError(
                f"a Python module only writes its gradients; grad_req cannot be {grad_req!r}"
            )
        if self._begin_binding(for_training, inputs_need_grad, force_rebind):
            shapes = parse_data_desc(self._data_names, self._label_names, data_shapes, label_shapes)
            self._data_shapes, self._label_shapes = shapes
            self._output_shapes, self.binded = self._compute_output_shapes(), True

    def get_params(self) -> tuple[Params, Params]:
        return {}, {}

    def init_params(
        self,
        initializer: Any = DEFAULT_INITIALIZER,
        arg_params: Params | None = None,
        aux_params: Params | None = None,
        allow_missing: bool = False,
        force_init: bool = False,
        allow_extra: bool = False,
    ) -> None:
        self.params_initialized = True

    def init_optimizer(
        self,
        kvstore: Any = "local",
        optimizer: Any = "sgd",
        optimizer_params: Any = DEFAULT_OPTIMIZER_PARAMS,
        force_init: bool = False,
    ) -> None:
        self.optimizer_initialized = True

    def update(self) -> None:
        """There is nothing to update, unless a subclass has parameters."""

    def update_metric(self, eval_metric: Any, labels: Any, pre_sliced: bool = False) -> None:
        if pre_sliced:
            raise MXNetValueError("a Python module runs on one device, so its labels cannot be pre_sliced")
        if self._label_shapes is None:
            return
        outputs = self.get_outputs()
        if self._padding is not None and self._padding.pad:
            labels, outputs = (list(map(self._padding.strip, arrays)) for arrays in (labels, outputs))
        eval_metric.update(labels, outputs)

    @property
    def data_names(self) -> Sequence[str]:
        return self._data_names

    @property
    def output_names(self) -> Sequence[str]:
        return self._output_names

    @property
    def data_shapes(self) -> Any:
        return self._data_shapes

    @property
    def label_shapes(self) -> Any:
        return self._label_shapes

    @property
    def output_shapes(self) -> Any:
        return self._output_shapes


class PythonLossModule(PythonModule):
    """The end of a chain. It passes its scores on, and their gradient is `grad_func(scores, labels)`."""

    def __init__(
        self,
        name: str = "pyloss",
        data_names: Sequence[str] = ("data",),
        label_names: Sequence[str] = ("softmax_label",),
        logger: Any = logging,
        grad_func: Callable[[NDArray, NDArray], Any] | None = None,
    ) -> None:
        if len(data_names) != 1 or len(label_names) != 1:
            raise MXNetValueError("a PythonLossModule takes one array of scores and one of labels")
        super().__init__(data_names, label_names, [f"{name}_output"], logger)
        self._name, self._grad_func = name, grad_func
        self._scores: Any = None
        self._labels: Any = None
        self._scores_grad: Any = None

    def _compute_output_shapes(self) -> Any:
        return [(self._output_names[0], self._data_shapes[0].shape)]

    def forward(self, data_batch: Any, is_train: bool | None = None) -> None:
        self._scores = data_batch.data[0]
        if self.for_training if is_train is None else is_train:
            self._labels, self._padding = data_batch.label[0], None
        else:
            self._padding = Padding.of(data_batch, self._data_shapes[0])

    def backward(self, out_grads: Any = None) -> None:
        if out_grads is not None or not self.for_training:
            raise MXNetValueError("a loss module takes no out_grads, and must be bound for training")
        self._backward_impl()

    def _backward_impl(self) -> None:
        """Set `_scores_grad`. A subclass may override this in place of passing `grad_func`."""
        if self._grad_func is None:
            raise NotImplementedError("pass grad_func, or override _backward_impl")
        grad = self._grad_func(self._scores, self._labels)
        like = self._scores
        self._scores_grad = (
            grad if isinstance(grad, NDArray) else ndarray.array(grad, like.context, like.dtype)
        )

    def get_outputs(self, merge_multi_context: bool = True) -> list[Any]:
        return [self._scores if merge_multi_context else [self._scores]]

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        return [self._scores_grad if merge_multi_context else [self._scores_grad]]

    def install_monitor(self, mon: Any) -> None:
        """There is no graph here to watch."""
