"""Running a `CustomOp`: between programs as a rule, and as a callback inside the user's JAX transformation."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np

from jmx import autograd
from jmx.base import FLOAT_DTYPES, MXNetError, MXNetValueError, as_dtype
from jmx.context import Context, cpu
from jmx.engine.cache import BoundedCache
from jmx.engine.state import changed, host_mode, state
from jmx.ndarray import NDArray, creation, tape
from jmx.operator.definitions import CustomOp, CustomOpProp
from jmx.ops import Environment
from jmx.ops.attributes import Array, DType
from jmx.ops.bespoke import Bespoke, PartialShape


class _Keeper(threading.local):
    """The instances that the running executor keeps, and how often its pass has called each operator."""

    instances: dict[Any, CustomOp] | None = None
    calls: Counter[Any] = Counter()


_keeper = _Keeper()
_tickets = itertools.count()


def keeping(instances: dict[Any, CustomOp]) -> contextlib.AbstractContextManager[None]:
    """Reuse `instances` in a `with` block, as an executor does. Elsewhere each call makes its own."""
    return changed(_keeper, instances=instances, calls=Counter())


class _Pass(NamedTuple):
    """What a forward leaves for its backward."""

    instance: CustomOp
    inputs: list[NDArray]
    outputs: list[NDArray]
    aux: list[NDArray]


class PythonOperator(Bespoke):
    """The operator that a `CustomOpProp` describes. Its inputs are the arguments, then the auxiliary states."""

    eager = True

    def __init__(self, op_type: str, make_prop: Callable[[], CustomOpProp]) -> None:
        self.op_type = op_type
        with self._users_code("its CustomOpProp"):
            self.prop = prop = make_prop()
            arguments, aux = list(prop.list_arguments()), list(prop.list_auxiliary_states())
            outputs = list(prop.list_outputs())
            ids = itertools.count()
            heads, *others = ([next(ids) for _ in names] for names in (outputs, arguments, outputs))
            self.is_loss = set(heads).isdisjoint(prop.declare_backward_dependency(heads, *others))
        self._counts = len(arguments), len(outputs), len(aux)
        self._names, self._arguments = arguments + aux, len(arguments)
        updates = range(len(arguments), len(self._names))
        super().__init__("Custom", self._lower, ["train"], outputs=outputs, updates=updates, aux=bool(aux))

    def input_names(self, attrs: Any, count: int | None = None) -> Sequence[str]:
        return self._names

    @contextlib.contextmanager
    def _users_code(self, method: str) -> Iterator[None]:
        try:
            yield
        except Exception as cause:
            raise MXNetError(f"{self.op_type}: {method} raised {type(cause).__name__}: {cause}") from cause

    # Inference

    def _asked(self, method: str, given: list[Any]) -> list[Any]:
        """The prop's answer, ordered as the inputs and then the outputs."""
        with self._users_code(method):
            arguments, outputs, aux = map(list, (*getattr(self.prop, method)(given), [])[:3])
        if (counts := (len(arguments), len(outputs), len(aux))) != self._counts:
            raise MXNetValueError(
                f"{self.op_type}: {method} must describe {self._counts} arguments, outputs and auxiliary "
                f"states, not {counts}"
            )
        return [*arguments, *aux, *outputs]

    def _shapes(self, given: Sequence[PartialShape]) -> list[tuple[int, ...]]:
        asked = [[size or 0 for size in shape or ()] for shape in given[: self._arguments]]
        return [tuple(int(size) for size in shape) for shape in self._asked("infer_shape", asked)]

    def infer_shapes(self, shapes: Sequence[PartialShape], dtypes: Sequence[DType]) -> Sequence[PartialShape]:
        known = [shape is not None and None not in shape for shape in shapes[: self._arguments]]
        if known and not any(known):
            return ()
        try:
            return [tuple(size or None for size in shape) or None for shape in self._shapes(shapes)]
        except MXNetError:
            if all(known):
                raise
            return ()  # It may need shapes that are yet to come.

    def infer_dtypes(self, dtypes: Sequence[DType | None]) -> Sequence[DType]:
        given = [None if each is None else each.type for each in dtypes[: self._arguments]]
        if given and given[0] is None:
            return ()
        return [as_dtype(each) for each in self._asked("infer_type", [each or given[0] for each in given])]

    def _output_types(self, inputs: Sequence[Any]) -> list[tuple[tuple[int, ...], DType]]:
        if len(inputs) != len(self._names):
            raise MXNetValueError(f"{self.op_type} takes the inputs {self._names}, but got {len(inputs)}")
        shapes = self._shapes([each.shape for each in inputs])
        for name, array, shape in zip(self._names, inputs, shapes):
            if shape != array.shape:
                raise MXNetValueError(f"{self.op_type}: {name} must have shape {shape}, not {array.shape}")
        return list(zip(shapes, self.infer_dtypes([np.dtype(each.dtype) for each in inputs])))[len(inputs) :]

    def _output_stypes(self, arrays: Sequence[NDArray]) -> list[str]:
        return self._asked("infer_storage_type", [each.stype for each in arrays[: self._arguments]])[
            len(arrays) :
        ]

    # Running on NDArrays

    def _instance(self, arrays: Sequence[NDArray], ctx: Context) -> CustomOp:
        kept, key = _keeper.instances, None
        if kept is not None:  # In a loop, each step needs its own: users save arrays on it for backward.
            _keeper.calls[self] += 1
            key = (self, _keeper.calls[self], *(each._type for each in arrays))
        if kept is not None and key in kept:
            return kept[key]
        with self._users_code("create_operator"):
            instance = self.prop.create_operator(
                ctx, [list(a.shape) for a in arrays], [a.dtype for a in arrays]
            )
        return instance if kept is None else kept.setdefault(key, instance)

    def _forward(self, arrays: Sequence[NDArray], ctx: Context, train: bool) -> _Pass:
        with autograd.pause(train):
            types, stypes = self._output_types(arrays), self._output_stypes(arrays)
            outputs = [
                creation.zeros(shape, ctx, dtype, stype) for (shape, dtype), stype in zip(types, stypes)
            ]
            inputs = [each.copy() for each in arrays[: self._arguments]]
            aux = [each.detach() for each in arrays[self._arguments :]]
            instance = self._instance(inputs, ctx)
            with self._users_code("forward"), changed(_keeper, instances=None):
                instance.forward(
                    is_train=train,
                    req=["write"] * len(outputs),
                    in_data=[*inputs],
                    out_data=[*outputs],
                    aux=[*aux],
                )
        return _Pass(instance, inputs, outputs, aux)

    def _backward(self, done: _Pass, heads: Sequence[NDArray], wanted: Sequence[Any]) -> list[NDArray]:
        gradients = [creation.zeros(each.shape, each.context, each.dtype) for each in done.inputs]
        with self._users_code("backward"):
            done.instance.backward(
                req=["write" if each else "null" for each in wanted[: self._arguments]],
                out_grad=[*heads],
                in_data=[*done.inputs],
                out_data=[*done.outputs],
                in_grad=[*gradients],
                aux=[*done.aux],
            )
        return gradients

    def run(self, arrays: Sequence[Any], ctx: Any) -> list[Any]:
        done, arguments = self._forward(arrays, ctx, state.training), arrays[: self._arguments]
        wanted = [bool(link) for link in tape.links_of(arguments) or ()]
        outputs = [type(each)(each._value) for each in done.outputs]
        return autograd.with_backward(
            self.op_type, arguments, outputs, lambda *heads: self._backward(done, heads, wanted)
        )

    # Inside a JAX transformation

    def _lower(self, arrays: Sequence[Array], environment: Environment) -> list[Array]:
        """Callbacks in host mode. A forward's instance waits for its backward under a ticket."""
        count, train, waiting = self._arguments, environment.train, BoundedCache(4096)
        inputs = [jax.ShapeDtypeStruct(each.shape, each.dtype) for each in arrays]
        outputs = [jax.ShapeDtypeStruct(*each) for each in self._output_types(arrays)]
        wanted = [each.dtype in FLOAT_DTYPES for each in inputs[:count]]

        def adopted(values: Sequence[Array]) -> list[NDArray]:
            return [creation.array(np.asarray(each), cpu(), each.dtype) for each in values]

        def forward(values: Sequence[Array], keep: bool) -> tuple[list[np.ndarray], np.int32]:
            with host_mode():
                done, ticket = self._forward(adopted(values), cpu(), train), next(_tickets) % 2**31
                if keep:
                    waiting.keep(ticket, done)
                return [each.asnumpy() for each in (*done.outputs, *done.aux)], np.int32(ticket)

        def backward(ticket: Array, values: Sequence[Array], heads: Sequence[Array]) -> list[np.ndarray]:
            with host_mode(), autograd.train_mode():
                done = waiting[int(ticket)] or self._forward(adopted(values), cpu(), train)
                waiting.pop(int(ticket), None)
                return [each.asnumpy() for each in self._backward(done, adopted(heads), wanted)]

        def call_forward(values: Sequence[Array], keep: bool) -> Any:
            types = outputs + inputs[count:], jax.ShapeDtypeStruct((), np.int32)
            return jax.pure_callback(
                lambda values: forward(values, keep), types, values, vmap_method="sequential"
            )

        def remember(values: Sequence[Array]) -> Any:
            results, ticket = call_forward(values, keep=True)
            return results, (ticket, values)

        def pull(saved: Any, heads: Sequence[Array]) -> Any:
            heads = [
                head if each.dtype in FLOAT_DTYPES else np.zeros(each.shape, each.dtype)
                for head, each in zip(heads, outputs)
            ]
            gradients = jax.pure_callback(backward, inputs[:count], *saved, heads, vmap_method="sequential")
            return (
                [each if want else None for each, want in zip(gradients, wanted)]
                + [None] * len(inputs[count:]),
            )

        function = jax.custom_vjp(lambda values: call_forward(values, keep=False)[0])
        function.defvjp(remember, pull)
        with jax.named_scope(self.op_type):
            return function(list(arrays))
