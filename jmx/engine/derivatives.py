"""The two forms of a call's backward pass. Both are recorded like any other call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Var, jaxpr_as_fun

from jmx.base import FLOAT_DTYPES
from jmx.engine.calls import Call, OperatorCall, Results
from jmx.engine.kernels import Kernel
from jmx.ops.attributes import Array, Namespace
from jmx.ops.cpu import tracing_for
from jmx.ops.registry import Require, unchecked
from jmx.ops.rng import Rng

Positions = tuple[int, ...]


def _replaced(arrays: Sequence[Array], positions: Positions, others: Sequence[Array]) -> list[Array]:
    merged = list(arrays)
    for position, other in zip(positions, others):
        merged[position] = other
    return merged


class Pullback(Call):
    """From a call's inputs and the gradients of its outputs in `heads`, those of its inputs in `wanted`.

    It runs the forward again. XLA drops what backward does not need and shares the rest with the first run,
    so for a cheap operator that costs nothing. Being a function of the inputs, it has a pullback itself.
    """

    def __init__(self, forward: Call, wanted: Positions, heads: Positions) -> None:
        super().__init__(forward.origin)
        self.forward, self.wanted, self.heads = forward, wanted, heads
        self.name = f"backward_of_{forward.name}"
        self.is_plain = forward.is_plain or (forward.on_numpy and not forward.costly and not forward.extras)

    def scalar_dtypes(self, types: Sequence[Any]) -> list[np.dtype]:
        return self.forward.scalar_dtypes(types[: -len(self.heads)])

    def evaluate(
        self, arrays: Sequence[Array], scalars: Sequence[Any], xp: Namespace, rng: type[Rng], require: Require
    ) -> Results:
        inputs, head_gradients = arrays[: -len(self.heads)], arrays[-len(self.heads) :]

        dtypes, forward = [inputs[i].dtype for i in self.wanted], self.forward
        if not any(inputs[i].size for i in self.wanted):
            return [jnp.zeros_like(inputs[i]) for i in self.wanted], {}
        if integers := set(dtypes) - FLOAT_DTYPES:
            # MXNet differentiates integer arithmetic too, as if it were real.
            given = len(inputs) - forward.extras
            if isinstance(forward, OperatorCall) and not any(
                x.dtype in FLOAT_DTYPES for x in (*inputs, *scalars)
            ):
                if forward.op.integer_steps:
                    return [jnp.zeros_like(inputs[i]) for i in self.wanted], {}
                if forward.attrs.get("dtype") is not None:
                    attrs = {**forward.given, "dtype": float}
                    forward = OperatorCall(forward.op, attrs, forward.train, forward.takes_numbers)
            inputs = [
                x.astype(float) if i < given and x.dtype in integers else x for i, x in enumerate(inputs)
            ]

        def chosen_outputs(*variables: Array) -> list[Array]:
            arguments = _replaced(inputs, self.wanted, variables)
            outputs, _ = forward.evaluate(arguments, scalars, xp, rng, unchecked)
            return [
                outputs[i] if outputs[i].dtype in FLOAT_DTYPES else outputs[i].astype(float)
                for i in self.heads
            ]

        outputs, pull = jax.vjp(chosen_outputs, *(inputs[i] for i in self.wanted))
        gradients = pull([head.astype(out.dtype) for head, out in zip(head_gradients, outputs)])
        return [gradient.astype(dtype) for gradient, dtype in zip(gradients, dtypes)], {}


def pullback(forward: Call, wanted: Positions, heads: Positions) -> Call:
    key = wanted, heads
    return forward.derived.get(key) or forward.derived.setdefault(key, Pullback(forward, wanted, heads))


class _Traced(Call):
    """A JAX function of arrays and numbers at fixed types."""

    costly = True

    def __init__(self, origin: Any, name: str, function: Any, scalar_dtypes: Sequence[np.dtype] = ()) -> None:
        super().__init__(origin)
        self.name, self._function, self._scalar_dtypes = name, function, list(scalar_dtypes)

    def scalar_dtypes(self, types: Sequence[Any]) -> list[np.dtype]:
        return self._scalar_dtypes

    def evaluate(
        self, arrays: Sequence[Array], scalars: Sequence[Any], xp: Namespace, rng: type[Rng], require: Require
    ) -> Results:
        return self._function(*arrays, *scalars), {}


class Split:
    """A costly kernel as a `forward` that also yields residuals, and a backward that needs only those.

    `forward` gives the kernel's results and then the new residuals. One that is an input or a result
    already is not returned again, as that would copy it: `sources` finds each among inputs and results.
    """

    def __init__(self, kernel: Kernel, wanted: Positions) -> None:
        self._kernel = kernel
        visible = len(kernel.out_types) - len(kernel.updated) - bool(kernel.conditions)
        self._floats = [i for i in range(visible) if kernel.out_types[i].dtype in FLOAT_DTYPES]
        self._backwards: dict[Positions, Call] = {}

        def with_residuals(*arguments: Array) -> list[Array]:
            def differentiable(*variables: Array) -> tuple[list[Array], list[Array]]:
                results = kernel.traced(*_replaced(arguments, wanted, variables))
                return [results[i] for i in self._floats], results

            _, pull, results = jax.vjp(differentiable, *(arguments[i] for i in wanted), has_aux=True)
            residuals, self._structure = jax.tree.flatten(pull)
            return [*results, *residuals]

        try:
            with jax.enable_x64(True), tracing_for(kernel.ctx.platform):
                closed = jax.make_jaxpr(with_residuals)(*kernel.abstract_arguments())
        except Exception as cause:
            raise kernel.call.error(cause, kernel.in_types) from None
        count, results = len(kernel.in_types), len(kernel.out_types)
        outvars, kept = closed.jaxpr.outvars, list(range(results))
        known = [*closed.jaxpr.invars[:count], *outvars[:results]]
        places = {var: place for place, var in enumerate(known) if isinstance(var, Var)}
        self.sources = []
        for index, var in enumerate(outvars[results:], results):
            place = count + len(kept)
            self.sources.append(places.setdefault(var, place) if isinstance(var, Var) else place)
            if self.sources[-1] == place:
                kept.append(index)

        def forward(*arguments: Array) -> list[Array]:
            everything = jaxpr_as_fun(closed)(*arguments)
            return [everything[i] for i in kept]

        self.forward = Kernel(
            _Traced(kernel.call.origin, kernel.call.name, forward, kernel.scalar_dtypes),
            kernel.in_types,
            kernel.ctx,
        )

    def backward(self, heads: Positions) -> Call:
        """The call from the residuals and the gradients of the outputs in `heads` to the inputs' gradients."""

        def function(*arguments: Array) -> Sequence[Array]:
            residuals, given = (
                arguments[: len(self.sources)],
                dict(zip(heads, arguments[len(self.sources) :])),
            )
            types = self._kernel.out_types
            gradients = [
                given[i] if i in given else jnp.zeros(types[i].shape, types[i].dtype) for i in self._floats
            ]
            return jax.tree.unflatten(self._structure, residuals)(gradients)

        if heads not in self._backwards:
            call = self._kernel.call
            self._backwards[heads] = _Traced(call.origin, f"backward_of_{call.name}", function)
        return self._backwards[heads]


def split(kernel: Kernel, wanted: Positions) -> Split:
    return kernel.derived.get(wanted) or kernel.derived.setdefault(wanted, Split(kernel, wanted))
