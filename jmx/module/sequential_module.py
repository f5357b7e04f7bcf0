"""A chain of modules."""

from __future__ import annotations

import copy
import logging
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from jmx.base import MXNetValueError
from jmx.checkpoint import Params
from jmx.io import DataDesc
from jmx.module.base_module import DEFAULT_INITIALIZER, DEFAULT_OPTIMIZER_PARAMS, BaseModule, warn_of_unknown


class _Link(NamedTuple):
    module: BaseModule
    take_labels: bool
    auto_wiring: bool


class SequentialModule(BaseModule):
    """Modules put in a row with `add`: each one's outputs are the next one's data."""

    META_TAKE_LABELS, META_AUTO_WIRING = "take_labels", "auto_wiring"

    def __init__(self, logger: Any = logging) -> None:
        super().__init__(logger)
        self._links: list[_Link] = []
        self._label_shapes: Any = None

    @property
    def _modules(self) -> list[BaseModule]:
        return [link.module for link in self._links]

    def add(self, module: BaseModule, *, take_labels: bool = False, auto_wiring: bool = False) -> Self:
        """Append `module`. With `auto_wiring`, its data need not be named like the outputs before it."""
        self._links.append(_Link(module, take_labels, auto_wiring))
        self.binded = self.params_initialized = self.optimizer_initialized = False
        return self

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
        if shared_module is not None or not self._links:
            raise MXNetValueError("a SequentialModule needs at least one module, and takes no shared_module")
        if not self._begin_binding(for_training, inputs_need_grad, force_rebind):
            return
        for position, (module, take_labels, auto_wiring) in enumerate(self._links):
            if auto_wiring:
                if len(module.data_names) != len(data_shapes):
                    raise MXNetValueError(
                        f"module {position} takes {module.data_names}, but gets {data_shapes}"
                    )
                data_shapes = [DataDesc(name, desc[1]) for name, desc in zip(module.data_names, data_shapes)]
            module.bind(
                data_shapes=data_shapes,
                label_shapes=label_shapes if take_labels else None,
                for_training=for_training,
                inputs_need_grad=inputs_need_grad or (for_training and position > 0),
                force_rebind=force_rebind,
                grad_req=grad_req,
            )
            data_shapes = module.output_shapes
        self._label_shapes = label_shapes if any(link.take_labels for link in self._links) else None
        self.binded = True

    def get_params(self) -> tuple[Params, Params]:
        self._require()
        merged: tuple[Params, Params] = {}, {}
        for module in self._modules:
            for whole, part in zip(merged, module.get_params()):
                if repeated := whole.keys() & part.keys():
                    raise MXNetValueError(
                        f"two modules of the chain have parameters named {sorted(repeated)}"
                    )
                whole.update(part)
        return merged

    def init_params(
        self,
        initializer: Any = DEFAULT_INITIALIZER,
        arg_params: Params | None = None,
        aux_params: Params | None = None,
        allow_missing: bool = False,
        force_init: bool = False,
        allow_extra: bool = False,
    ) -> None:
        if self._keeps_params(force_init):
            return
        for module in self._modules:
            module.init_params(initializer, arg_params, aux_params, allow_missing, force_init, True)
        self.params_initialized = True
        args, aux = self.get_params()  # Refuses names that two modules use.
        if allow_missing and not allow_extra:
            warn_of_unknown([*args, *aux], arg_params, aux_params)

    def init_optimizer(
        self,
        kvstore: Any = "local",
        optimizer: Any = "sgd",
        optimizer_params: Any = DEFAULT_OPTIMIZER_PARAMS,
        force_init: bool = False,
    ) -> None:
        if self._keeps_optimizer(force_init):
            return
        for module in self._modules:
            module.init_optimizer(kvstore, optimizer, optimizer_params, force_init)
        self.optimizer_initialized = True

    def forward(self, data_batch: Any, is_train: bool | None = None) -> None:
        self._require()
        batch = data_batch
        for position, link in enumerate(self._links):
            if position:
                batch = copy.copy(batch)
                batch.data = self._links[position - 1].module.get_outputs()
                names = link.module.data_names
                batch.provide_data = [DataDesc(name, a.shape, a.dtype) for name, a in zip(names, batch.data)]
            link.module.forward(batch, is_train=is_train)

    def backward(self, out_grads: Any = None) -> None:
        self._require()
        for module in self._modules[:0:-1]:
            module.backward(out_grads=out_grads)
            out_grads = module.get_input_grads()
        self._links[0].module.backward(out_grads=out_grads)

    def update(self) -> None:
        self._require(optimizer=True)
        for module in self._modules:
            module.update()

    def update_metric(self, eval_metric: Any, labels: Any, pre_sliced: bool = False) -> None:
        for link in self._links:
            if link.take_labels:
                link.module.update_metric(eval_metric, labels, pre_sliced)

    def get_outputs(self, merge_multi_context: bool = True) -> list[Any]:
        return self._links[-1].module.get_outputs(merge_multi_context)

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        return self._links[0].module.get_input_grads(merge_multi_context)

    def install_monitor(self, mon: Any) -> None:
        for module in self._modules:
            module.install_monitor(mon)

    @property
    def data_names(self) -> Sequence[str]:
        return self._links[0].module.data_names if self._links else []

    @property
    def output_names(self) -> Sequence[str]:
        return self._links[-1].module.output_names if self._links else []

    @property
    def data_shapes(self) -> Any:
        self._require(params=False)
        return self._links[0].module.data_shapes

    @property
    def label_shapes(self) -> Any:
        self._require(params=False)
        return self._label_shapes

    @property
    def output_shapes(self) -> Any:
        self._require(params=False)
        return self._links[-1].module.output_shapes
