"""`Executor`: a Symbol bound to the arrays that it reads and writes."""

from __future__ import annotations

import contextlib
import functools
import math
import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax

from jmx import autograd, engine
from jmx.base import FLOAT_DTYPES, MXNetError, MXNetTypeError, MXNetValueError
from jmx.context import Context
from jmx.engine import keys
from jmx.engine.state import state
from jmx.executor.arguments import in_order, requests_of
from jmx.executor.watching import Watcher
from jmx.ndarray import NDArray, tape
from jmx.ndarray.creation import zeros
from jmx.ndarray.indexing import overwrite
from jmx.operator.python_operator import keeping
from jmx.symbol.graph import Graph
from jmx.symbol.nodes import Node, is_loss
from jmx.symbol.rules.shape_rules import is_complete
from jmx.symbol.symbol import Symbol

Groups = Mapping[str, Context] | None

#: How many of an executor's first runs may go node by node.
_TRIAL_RUNS = 2


class Executor:
    """Runs a Symbol on bound arrays; make one with `Symbol.bind` or `Symbol.simple_bind`.

    The arrays are the caller's own: `forward` sees what was written to them, gradients land in the bound
    buffers, and each `forward` overwrites `outputs`.
    """

    def __init__(
        self,
        symbol: Symbol,
        ctx: Context,
        args: Any,
        args_grad: Any = None,
        grad_req: Any = "write",
        aux_states: Any = None,
        group2ctx: Groups = None,
    ) -> None:
        if not isinstance(ctx, Context):
            raise MXNetTypeError(f"ctx must be a Context, such as mx.cpu(), not {type(ctx).__name__}")
        self._symbol, self._ctx, self._group2ctx = symbol, ctx, group2ctx
        self._graph = graph = graph_of(symbol, group2ctx)
        for name, count in Counter(graph.input_names).items():
            if count > 1:
                raise MXNetValueError(f"{count} variables are named {name!r}; rename them, or use one Symbol")
        names, aux_names = symbol.list_arguments(), symbol.list_auxiliary_states()
        self.arg_arrays = in_order("args", args, names)
        self.aux_arrays = in_order("aux_states", aux_states or [], aux_names)
        self.grad_arrays = in_order("args_grad", args_grad or {}, names, optional=True)
        self.arg_dict, self.aux_dict = (
            dict(zip(names, self.arg_arrays)),
            dict(zip(aux_names, self.aux_arrays)),
        )
        self.grad_dict = dict(zip(names, self.grad_arrays))
        requests = requests_of(grad_req, names)
        self._grad_req = {key: "null" if self.grad_dict[key] is None else requests[key] for key in names}
        self._wants_gradients = any(request != "null" for request in self._grad_req.values())
        self._inputs = [self._bound(variable) for variable in graph.listing.variables]
        self.outputs = self._new_outputs()
        self._monitor: Watcher | None = None
        self._custom_ops: dict[Any, Any] = {}
        #: The outputs of the last forward, while they are on the tape; and its mode and random seed.
        self._taped: list[NDArray] | None = None
        self._is_train, self._seed = False, 0
        self._runs = 0

    def _bound(self, variable: Node) -> NDArray:
        """A view of a variable's array, so that the array itself stays off the tape."""
        name = variable.name
        array = self.arg_dict[name] if name in self.arg_dict else self.aux_dict[name]
        if not self._group2ctx and array.context.device != self._ctx.device:
            raise MXNetError(f"{name} is on {array.context}, but the executor is bound to {self._ctx}")
        view = array.detach()
        if self._grad_req.get(name, "null") != "null":
            autograd.mark_variables(view, self.grad_dict[name], self._grad_req[name])
        return view

    def _new_outputs(self) -> list[NDArray]:
        """Dense zeros of the outputs' types. One whose shape depends on data is empty until `forward`."""
        listing = self._graph.listing
        shapes, dtypes = self._graph.infer([each._type for each in self._inputs])
        return [
            zeros(shapes[slot] if is_complete(shapes[slot]) else (0,), self._place(node), dtypes[slot])
            for slot, (node, _) in zip(listing.outputs, listing.heads)
        ]

    def _place(self, node: Node) -> Context:
        return self._graph.places.get(node, self._ctx)

    @property
    def output_dict(self) -> dict[str, NDArray]:
        names = self._symbol.list_outputs()
        if len(set(names)) < len(names):
            raise MXNetValueError(f"some outputs share a name: {names}")
        return dict(zip(names, self.outputs))

    def forward(self, is_train: bool = False, **kwargs: Any) -> list[NDArray]:
        """Copy `kwargs` into the arguments of those names, and compute `outputs`."""
        engine.begin_step()
        for name, array in kwargs.items():
            if name not in self.arg_dict:
                raise MXNetTypeError(f"the executor has no argument {name!r}")
            self._copy(array, self.arg_dict[name], name)
        self._is_train, self._taped = bool(is_train), None
        if "rng" in self._graph.needs:
            self._seed = int.from_bytes(keys.next_words(self._ctx).tobytes(), "little")
        # A graph of pure nodes can be run again if backward is called after all, but users' operators cannot.
        record = self._wants_gradients and (self._is_train or self._graph.is_split)
        results = self._run(self._inputs, record, self._monitor)
        for index, (output, result) in enumerate(zip(self.outputs, results)):
            if output._type is result._type and output.stype == result.stype:
                output._write(result._value)
            else:
                self.outputs[index] = type(result)(result._value)
        self._taped = results if record else None
        return self.outputs

    def _run(self, inputs: Sequence[NDArray], record: bool, monitor: Watcher | None = None) -> list[NDArray]:
        modes = state.recording, state.training
        state.recording, state.training = record, self._is_train
        try:
            with contextlib.ExitStack() as scopes:
                if "rng" in self._graph.needs:
                    scopes.enter_context(keys.using(self._seed))
                if self._graph.is_split:
                    scopes.enter_context(keeping(self._custom_ops))
                if monitor:
                    return self._graph(inputs, self._ctx, monitor.watch, monitor.tap)
                return self._graph(inputs, self._ctx, by_node=self._is_new())
        finally:
            state.recording, state.training = modes

    def _is_new(self) -> bool:
        """Whether it may never run again. One that trains on loss layers will, so it is compiled at once."""
        self._runs += 1
        if self._runs > _TRIAL_RUNS or self._ctx.is_mesh or not self._graph.starts_sooner_by_node:
            return False
        return not (self._is_train and any(map(is_loss, self._graph.listing.nodes)))

    def backward(self, out_grads: Any = None, is_train: bool = True) -> None:
        """Write the gradients of the last `forward` to the bound buffers.

        `out_grads` is an array, a list, or a dict by output name. An output that is given none has a head
        gradient of ones; but if the graph has loss layers, only they contribute.
        """
        if not self._wants_gradients:
            return
        heads, self._taped = self._taped or self._run_again(), None
        if isinstance(out_grads, Mapping):
            names = self._symbol.list_outputs()
            for name in out_grads.keys() - names:
                raise MXNetValueError(f"out_grads names {name!r}, but the outputs are {names[:20]}")
            out_grads = list(map(out_grads.get, names))
        given = (
            [] if out_grads is None else [out_grads] if isinstance(out_grads, NDArray) else list(out_grads)
        )
        if not all(each is None or isinstance(each, NDArray) for each in given):
            raise MXNetTypeError("out_grads must hold NDArrays")
        if len(given) > len(heads):
            warnings.warn(
                f"{len(given)} head gradients for {len(heads)} outputs: the rest are unused", stacklevel=2
            )
        given = (given + [None] * len(heads))[: len(heads)]
        for index in self._bystanders:
            if given[index] is None:
                given[index] = NDArray(tape.filled("_zeros", heads[index]._type)[0])
        given = [each if head._type.dtype in FLOAT_DTYPES else None for head, each in zip(heads, given)]
        autograd.backward(heads, given, train_mode=is_train)

    @functools.cached_property
    def _bystanders(self) -> list[int]:
        """The outputs that are no loss layers, in a graph that has some."""
        listing = self._graph.listing
        if not any(map(is_loss, listing.nodes)):
            return []
        return [index for index, (node, _) in enumerate(listing.heads) if not is_loss(node)]

    def _run_again(self) -> list[NDArray]:
        """The last forward once more, on the tape, with the same draws and no second update of the states."""
        inputs = list(self._inputs)
        for position in self._graph.updated:
            inputs[position] = inputs[position].copy()
        return self._run(inputs, record=True)

    @staticmethod
    def _check_fit(source: Any, target: NDArray, name: str) -> None:
        shape = getattr(source, "shape", None)
        if shape is None:
            raise MXNetTypeError(f"{name} must be an NDArray or a NumPy array, not {type(source).__name__}")
        if tuple(shape) != target.shape:
            raise MXNetValueError(f"{name} is bound with shape {target.shape}, not {shape}; see reshape()")

    @staticmethod
    def _copy(source: Any, target: NDArray, name: str) -> None:
        Executor._check_fit(source, target, name)
        with autograd.pause() if state.recording else contextlib.nullcontext():
            overwrite(target, source)

    def copy_params_from(
        self,
        arg_params: Mapping[str, NDArray],
        aux_params: Mapping[str, NDArray] | None = None,
        allow_extra_params: bool = False,
    ) -> None:
        """Copy arrays into the arguments and auxiliary states of the same names. On an error nothing changes."""
        copies = []
        for sources, targets in ((arg_params, self.arg_dict), (aux_params or {}, self.aux_dict)):
            for name, array in sources.items():
                if name in targets:
                    self._check_fit(array, targets[name], name)
                    copies.append((array, targets[name], name))
                elif not allow_extra_params:
                    raise MXNetValueError(
                        f"the executor has no {name!r}; to skip it, pass allow_extra_params"
                    )
        for copy in copies:
            self._copy(*copy)

    def reshape(
        self, partial_shaping: bool = False, allow_up_sizing: bool = False, **kwargs: Any
    ) -> Executor:
        """An executor for new input shapes, which shares this one's arrays wherever they are large enough.

        Arrays that are not named may change shape only with `partial_shaping`, and any may grow only with
        `allow_up_sizing`.
        """
        shapes, _ = self._symbol._infer(
            kwargs, {k: v.dtype for k, v in (self.arg_dict | self.aux_dict).items()}
        )
        wanted = dict(zip(self._graph.input_names, shapes))

        def resized(name: str, array: NDArray) -> NDArray:
            shape = wanted[name]
            if shape != array.shape and not (partial_shaping or name in kwargs):
                raise MXNetValueError(
                    f"{name} would go from {array.shape} to {shape}; pass partial_shaping=True"
                )
            if math.prod(shape) > array.size and not allow_up_sizing:
                raise MXNetValueError(
                    f"{name} would grow from {array.shape} to {shape}; pass allow_up_sizing=True"
                )
            return _within(array, shape)

        args, grads, aux = (
            {name: resized(name, array) for name, array in arrays.items() if array is not None}
            for arrays in (self.arg_dict, self.grad_dict, self.aux_dict)
        )
        other = Executor(self._symbol, self._ctx, args, grads, self._grad_req, aux, self._group2ctx)
        other.outputs = [_within(old, new.shape) for old, new in zip(self.outputs, other.outputs)]
        return other

    def set_monitor_callback(
        self, callback: Callable[[str, NDArray], None] | None, monitor_all: bool = False
    ) -> None:
        """Call `callback(name, array)` with each node's outputs, and in `backward` its inputs' gradients.

        With `monitor_all`, also with its inputs. The graph runs node by node until the callback is set to None.
        """
        self._monitor = None if callback is None else Watcher(callback, monitor_all)

    def get_optimized_symbol(self) -> Symbol:
        """The bound Symbol. XLA optimises what it lowers to, and leaves the graph as it is."""
        return self._symbol

    def debug_str(self) -> str:
        """The graph as text, and the memory of its outputs and of what forward keeps for backward."""
        arrays: list[Any] = [each._type for each in self.outputs]
        if self._wants_gradients and not self._graph.is_split:
            inputs = [jax.ShapeDtypeStruct(each.shape, each.dtype) for each in self._inputs]

            def pullback(inputs: list[Any]) -> Any:
                return jax.vjp(lambda inputs: self._graph.pure(inputs, jax.random.key(0), True)[0], inputs)[1]

            with jax.enable_x64(True):
                arrays += jax.tree.leaves(jax.eval_shape(pullback, inputs))
        size = sum(each.size * each.dtype.itemsize for each in arrays)
        return f"{self._symbol.debug_str()}Total {size >> 20} MB allocated\n"


def graph_of(symbol: Symbol, group2ctx: Groups) -> Graph:
    return Graph(symbol, group2ctx) if group2ctx else symbol.graph


def _within(array: NDArray, shape: tuple[int, ...]) -> NDArray:
    """An array of `shape` on the leading elements of `array`, or a new one if those are too few or sparse."""
    if shape == array.shape:
        return array
    if math.prod(shape) <= array.size and array.stype == "default":
        return array._view(0, shape)
    return zeros(shape, array.context, array.dtype, array.stype)
