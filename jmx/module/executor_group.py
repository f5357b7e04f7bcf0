"""One Symbol bound on each of several devices, with every batch shared out among them."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from jmx import ndarray
from jmx.base import MXNetValueError
from jmx.checkpoint import Params
from jmx.context import Context, cpu
from jmx.engine.cache import BoundedCache
from jmx.executor import Executor
from jmx.executor_manager import _split_input_slice
from jmx.io import DataDesc
from jmx.module.inputs import Padding, batch_axis, described
from jmx.ndarray import NDArray
from jmx.symbol import Symbol

#: For each name, an array on each device.
PerDevice = list[list[NDArray]]

# Executors hold their last batch, so only a few of those for other shapes are kept.
_SHAPES_KEPT = 2


class DataParallelExecutorGroup:
    """The executors of a `Module`, as `execs`, and their arrays by role, such as `param_arrays`.

    With `shared_group`, the parameters, their gradients and the auxiliary states are that group's own arrays.
    """

    contexts: Sequence[Context]

    def __init__(
        self,
        symbol: Symbol,
        contexts: Sequence[Context],
        workload: Sequence[float] | None,
        data_shapes: Any,
        label_shapes: Any,
        param_names: Sequence[str],
        for_training: bool,
        inputs_need_grad: bool,
        shared_group: DataParallelExecutorGroup | None = None,
        logger: Any = logging,
        fixed_param_names: Sequence[str] | None = None,
        grad_req: Any = "write",
        state_names: Sequence[str] | None = None,
        group2ctxs: Any = None,
    ) -> None:
        if shared_group is not None and list(shared_group.contexts) != list(contexts):
            raise MXNetValueError(
                f"cannot share arrays on {shared_group.contexts} with a module on {contexts}"
            )
        self.symbol, self.contexts, self.workload = symbol, contexts, workload or [1] * len(contexts)
        self.for_training, self.inputs_need_grad, self.logger = for_training, inputs_need_grad, logger
        self.arg_names, self.aux_names = symbol.list_arguments(), symbol.list_auxiliary_states()
        self.param_names, self.output_names = param_names, symbol.list_outputs()
        self.fixed_param_names, self.state_names = fixed_param_names or [], state_names or []
        self.output_layouts = [DataDesc.get_batch_axis(each.attr("__layout__")) for each in symbol]
        self.group2ctxs = _groups_per_device(group2ctxs, len(contexts))
        self.grad_req = self._requests(
            grad_req if for_training else "null", [desc[0] for desc in data_shapes]
        )
        self.shared_data_arrays: list[Params] = (
            [{} for _ in contexts] if shared_group is None else shared_group.shared_data_arrays
        )
        self.execs: list[Executor] = [] if shared_group is None else shared_group.execs
        self._execs_by_shapes = BoundedCache(_SHAPES_KEPT)
        self._monitors: list[Any] = []
        #: By name: the last array that was made equal to the devices' ones, and their versions then.
        self._synced: dict[str, tuple[NDArray, list[int]]] = {}
        self._padding: Padding | None = None
        self.reshape(data_shapes, label_shapes)

    def _requests(self, grad_req: Any, data_names: Sequence[str]) -> dict[str, str]:
        if isinstance(grad_req, list | tuple):
            if len(grad_req) != len(self.arg_names):
                raise MXNetValueError(f"a list as grad_req needs an entry for each of {self.arg_names}")
            return dict(zip(self.arg_names, grad_req))
        wanted = {*self.param_names, *(data_names if self.inputs_need_grad else ())} - {
            *self.fixed_param_names
        }
        usual, special = ("write", grad_req) if isinstance(grad_req, Mapping) else (grad_req, {})
        return {name: special.get(name, usual if name in wanted else "null") for name in self.arg_names}

    def reshape(self, data_shapes: Any, label_shapes: Any) -> None:
        """Bind for other input shapes, on the same parameters."""
        data, labels = described(data_shapes), described(label_shapes or ())
        sizes = {desc.shape[batch_axis(desc)] for desc in data if batch_axis(desc) >= 0}
        several = len(self.contexts) > 1
        if several and len(sizes) != 1:
            raise MXNetValueError(f"to be split among devices, the data needs one batch size; it is {data}")
        batch_size = next((desc.shape[batch_axis(desc)] for desc in data if batch_axis(desc) >= 0), 1)
        slices = _split_input_slice(batch_size, self.workload) if several else [slice(0, batch_size)]
        key = tuple((*desc, desc.dtype, desc.layout) for desc in data + labels)
        self.execs = self._execs_by_shapes[key] or self._execs_by_shapes.keep(
            key, [self._bind(device, data + labels, rows, batch_size) for device, rows in enumerate(slices)]
        )
        self.batch_size, self.slices = batch_size, slices
        self.data_shapes, self.label_shapes = data, labels or None
        self.data_names, self.label_names = ([desc.name for desc in descs] for descs in (data, labels))
        self.data_layouts, self.label_layouts = (list(map(batch_axis, descs)) for descs in (data, labels))
        self._collect_arrays()

    def _bind(self, device: int, inputs: Sequence[DataDesc], rows: slice, batch_size: int) -> Executor:
        shapes: dict[str, Any] = {}
        for desc in inputs:
            shape = list(desc.shape)
            if len(self.contexts) > 1 and (axis := batch_axis(desc)) >= 0:
                if shape[axis] != batch_size:
                    raise MXNetValueError(f"{desc} cannot be split like a batch of {batch_size}")
                shape[axis] = rows.stop - rows.start
            shapes[desc.name] = tuple(shape)
        executor = self.symbol.simple_bind(
            self.contexts[device],
            self.grad_req,
            type_dict={desc.name: desc.dtype for desc in inputs},
            group2ctx=self.group2ctxs[device],
            shared_arg_names=self.param_names,
            shared_exec=self.execs[device] if self.execs else None,
            shared_buffer=self.shared_data_arrays[device],
            **shapes,
        )
        for monitor in self._monitors:
            monitor.install(executor)
        return executor

    def _collect_arrays(self) -> None:
        def arrays(kind: str, names: Sequence[str]) -> PerDevice:
            dicts = [getattr(executor, f"{kind}_dict") for executor in self.execs]
            return [[each[name] for each in dicts] for name in names if name in dicts[0]]

        def with_rows(name: str) -> list[tuple[slice, NDArray]]:
            return [
                (rows, e.arg_dict[name]) for rows, e in zip(self.slices, self.execs) if name in e.arg_dict
            ]

        self.data_arrays = list(map(with_rows, self.data_names))
        self.label_arrays = list(map(with_rows, self.label_names)) or None
        self.param_arrays, self.grad_arrays = (
            arrays("arg", self.param_names),
            arrays("grad", self.param_names),
        )
        self.aux_arrays, self.state_arrays = arrays("aux", self.aux_names), arrays("arg", self.state_names)
        self.input_grad_arrays = arrays("grad", self.data_names)

    def set_params(self, arg_params: Params, aux_params: Params, allow_extra: bool = False) -> None:
        """Copy the arrays to every device."""
        for executor in self.execs:
            executor.copy_params_from(arg_params, aux_params, allow_extra)

    def get_params(self, arg_params: Params, aux_params: Params) -> None:
        """Bring the dicts up to date. An auxiliary state becomes its mean over the devices."""
        for host, names, arrays in [
            (arg_params, self.param_names, [each[:1] for each in self.param_arrays]),
            (aux_params, self.aux_names, self.aux_arrays),
        ]:
            for name, copies in zip(names, arrays):
                versions, (target, seen) = (
                    [c._cell.version for c in copies],
                    self._synced.get(name, (None, [])),
                )
                if target is not None and target is host.get(name) and seen == versions:
                    continue
                value = copies[0].as_in_context(cpu())
                if len(copies) > 1:
                    value = ndarray.add_n(*(each.as_in_context(cpu()) for each in copies)) / len(copies)
                host[name] = value.copyto(host[name]) if name in host else value.copy()
                self._synced[name] = host[name], versions

    def forward(self, data_batch: Any, is_train: bool | None = None) -> None:
        """`data_batch` is one batch to share out, or a list with one for each device."""
        is_train = self.for_training if is_train is None else is_train
        parts: Any = enumerate(data_batch) if isinstance(data_batch, list) else [(None, data_batch)]
        for device, part in parts:
            self._load(part.data, self.data_arrays, self.data_shapes, device)
            if self.label_arrays is not None and getattr(part, "label", None):
                self._load(part.label, self.label_arrays, self.label_shapes, device)
        padded = not is_train and getattr(data_batch, "pad", None)
        self._padding = Padding.of(data_batch, self.data_shapes[0]) if padded else None
        for executor in self.execs:
            executor.forward(is_train)

    def _load(self, sources: Sequence[NDArray], targets: Any, descs: Any, device: int | None = None) -> None:
        """Share `sources` out or, given a `device`, take them as its share."""
        for source, per_device, desc in zip(sources, targets, descs):
            for rows, target in per_device if device is None else per_device[device : device + 1]:
                share = self._rows(source, rows, batch_axis(desc)) if device is None else source
                Executor._copy(share, target, desc.name)

    def _rows(self, array: NDArray, rows: slice, axis: int) -> NDArray:
        """One device's share of `array`."""
        if axis < 0 or len(self.execs) == 1:
            return array
        return array[(slice(None),) * axis + (rows,)] if axis else array[rows]

    def backward(self, out_grads: Any = None) -> None:
        if not self.for_training:
            raise MXNetValueError("backward needs a module bound with for_training=True")
        heads = [out_grads] if isinstance(out_grads, NDArray) else out_grads or ()
        if len(heads) > len(self.output_names):
            raise MXNetValueError(f"got {len(heads)} out_grads for the outputs {self.output_names}")
        for executor, rows in zip(self.execs, self.slices):
            shares = zip(heads, self.output_layouts, executor.outputs)
            executor.backward(
                [self._rows(h, rows, axis).as_in_context(out.context) for h, axis, out in shares]
            )

    def update_metric(
        self, eval_metric: Any, labels: Any, pre_sliced: bool = False, names: Sequence[str] = ()
    ) -> None:
        """Add each device's outputs to `eval_metric`, leaving out the padding of a prediction.

        `names` are those of the labels, if none are bound.
        """
        given = (labels[0] if pre_sliced else labels) or ()
        names = self.label_names or names or [f"label{i}" for i in range(len(given))]
        if self._padding is not None:
            strip = self._padding.strip
            outputs = dict(zip(self.output_names, map(strip, self.get_outputs())))
            eval_metric.update_dict(dict(zip(names, map(strip, given))), outputs)
            return
        axes = self.label_layouts or [max(self.data_layouts[0], 0)] * len(given)
        for device, (executor, rows) in enumerate(zip(self.execs, self.slices)):
            own = (
                labels[device] if pre_sliced else [self._rows(a, rows, axis) for a, axis in zip(given, axes)]
            )
            eval_metric.update_dict(dict(zip(names, own)), dict(zip(self.output_names, executor.outputs)))

    def get_outputs(
        self, merge_multi_context: bool = True, begin: int = 0, end: int | None = None
    ) -> list[Any]:
        outputs = [list(each) for each in zip(*(executor.outputs for executor in self.execs))][begin:end]
        return list(map(_merged, outputs, self.output_layouts[begin:end])) if merge_multi_context else outputs

    def get_output_shapes(self) -> list[tuple[str, tuple[int, ...]]]:
        shapes = []
        for name, parts, axis in zip(self.output_names, self.get_outputs(False), self.output_layouts):
            sizes = zip(*(part.shape for part in parts))
            shapes.append((name, tuple(sum(each) if i == axis else each[0] for i, each in enumerate(sizes))))
        return shapes

    def get_input_grads(self, merge_multi_context: bool = True) -> list[Any]:
        if not self.inputs_need_grad:
            raise MXNetValueError("the data has no gradients: bind with inputs_need_grad=True")
        grads = self.input_grad_arrays
        return list(map(_merged, grads, self.data_layouts)) if merge_multi_context else grads

    def get_states(self, merge_multi_context: bool = True) -> list[Any]:
        if not merge_multi_context:
            return self.state_arrays
        return list(map(_merged, self.state_arrays, self._state_axes()))

    def set_states(self, states: Any = None, value: float | None = None) -> None:
        """Each of `states` is a whole array, or a list with one for each device."""
        if (states is None) == (value is None) or (
            states is not None and len(states) != len(self.state_names)
        ):
            raise MXNetValueError(f"set_states takes either a value, or arrays for {list(self.state_names)}")
        for position, (name, targets, axis) in enumerate(
            zip(self.state_names, self.state_arrays, self._state_axes())
        ):
            for device, (target, rows) in enumerate(zip(targets, self.slices)):
                if states is None:
                    target[:] = value
                else:
                    given = states[position]
                    own = given[device] if isinstance(given, list | tuple) else self._rows(given, rows, axis)
                    Executor._copy(own, target, name)

    def _state_axes(self) -> list[int]:
        if len(self.execs) == 1:
            return [0] * len(self.state_names)
        attrs = self.symbol.attr_dict()
        return [DataDesc.get_batch_axis(attrs.get(name, {}).get("__layout__")) for name in self.state_names]

    def install_monitor(self, mon: Any) -> None:
        self._monitors.append(mon)
        self._execs_by_shapes = BoundedCache(_SHAPES_KEPT)  # Those of other shapes would go unwatched.
        for executor in self.execs:
            mon.install(executor)


def _merged(parts: Sequence[NDArray], axis: int) -> NDArray:
    """The devices' arrays as one, on the first device. Without a batch axis they are all alike."""
    if len(parts) == 1 or axis < 0 or parts[0] is None:
        return parts[0]
    return ndarray.concat(*(part.as_in_context(parts[0].context) for part in parts), dim=axis)


def _groups_per_device(group2ctxs: Any, count: int) -> list[Any]:
    """For each device a dict from `ctx_group` to context, given those or one dict of contexts or their lists."""
    if not isinstance(group2ctxs, Mapping):
        groups = [None] * count if group2ctxs is None else list(group2ctxs)
        if len(groups) != count:
            raise MXNetValueError(f"group2ctxs needs a dict for each of the {count} contexts")
        return groups
    lists = {name: [each] if isinstance(each, Context) else each for name, each in group2ctxs.items()}
    if any(len(each) not in (1, count) for each in lists.values()):
        raise MXNetValueError(f"each group of group2ctxs needs one context, or {count}")
    return [{name: each[device % len(each)] for name, each in lists.items()} for device in range(count)]
