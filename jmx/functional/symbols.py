"""A Symbol as a pure function. Its inputs are the variables that `params` and `aux` do not hold."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from jmx import initializer
from jmx import ndarray as nd
from jmx.base import MXNetValueError
from jmx.functional.function import Arrays, Function, require_keys, separate, to_jax
from jmx.gluon.parameter import loading
from jmx.ndarray import NDArray
from jmx.symbol import Symbol
from jmx.symbol.prediction import without_labels

#: As for the initializers, a variable's name tells whether it is a weight.
_WEIGHT_ENDINGS = ("weight", "bias", "gamma", "beta", "parameters")


class SymbolFunction(Function):
    def __init__(
        self,
        symbol: Symbol,
        examples: Sequence[Any],
        /,
        arg_params: Mapping[str, NDArray] | None = None,
        aux_params: Mapping[str, NDArray] | None = None,
        init: Any = None,
        **named: Any,
    ) -> None:
        self._symbol, self._attrs = symbol, symbol.attr_dict()
        self._aux_keys = [symbol.graph.input_names[position] for position in symbol.graph.updated]
        self._graph_without = functools.cache(lambda absent: without_labels(symbol, absent).graph)
        given = {**(arg_params or {}), **(aux_params or {})}
        variables = list(dict.fromkeys(symbol.list_inputs()))
        self._arrays = {name: given[name] for name in variables if name in given and name not in named}
        #: The order in which inputs are taken: those named here first, and labels last.
        self._order = list(
            dict.fromkeys([*named, *sorted(variables, key=lambda name: name.endswith("label"))])
        )
        free = [name for name in self._order if name not in self._arrays]
        inputs = [
            name for name in free if name in named or not self._is_weight(name, inputs_are_named=bool(named))
        ]
        if len(examples) > len(inputs) - len(named):
            raise MXNetValueError(f"{len(examples) + len(named)} examples for the inputs {inputs}")
        known = named | dict(zip(inputs[len(named) :], examples))
        self._initialize([name for name in free if name not in inputs], known, init or initializer.Uniform())

    def _is_weight(self, name: str, inputs_are_named: bool) -> bool:
        if name in self._aux_keys or "__init__" in self._attrs.get(name, {}):
            return True
        return not name.endswith("label") if inputs_are_named else name.endswith(_WEIGHT_ENDINGS)

    def _inferred(self, known: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
        """The shape and dtype of each variable, from arrays or shapes for some."""
        shapes = {name: getattr(each, "shape", each) for name, each in known.items()}
        dtypes = {name: each.dtype for name, each in known.items() if hasattr(each, "dtype")}
        return dict(zip(self._symbol.list_inputs(), zip(*self._symbol._infer(shapes, dtypes))))

    def _initialize(self, names: Sequence[str], examples: Mapping[str, Any], init: Any) -> None:
        """Without anything to infer from, the weights are left for the caller to supply."""
        stated = any("__shape__" in self._attrs.get(name, {}) for name in self._order if name not in names)
        if names and (examples or stated):
            types = self._inferred(
                {**self._arrays, **{name: to_jax(each) for name, each in examples.items()}}
            )
            fill = init if callable(init) else initializer.create(init)
            for name in names:
                array = self._arrays[name] = nd.zeros(types[name][0], dtype=types[name][1])
                fill(initializer.InitDesc(name, self._attrs.get(name)), array)

    def values(self) -> tuple[Arrays, Arrays]:
        params = {name: separate(array) for name, array in self._arrays.items()}
        aux = {name: params.pop(name) for name in self._aux_keys if name in params}
        return params, aux

    def _apply(self, values: Arrays, inputs: Sequence[Any], key: Any, train: bool) -> tuple[Any, Arrays]:
        require_keys([*self._arrays, *self._aux_keys], values)
        free = [name for name in self._order if name not in values]
        values = values | dict(zip(free, inputs))
        graph = self._graph_without(tuple(free[len(inputs) :]))
        if len(inputs) > len(free) or not all(name in values for name in graph.input_names):
            raise MXNetValueError(
                f"got {len(inputs)} inputs for the variables that params lacks: {loading.brief(free)}"
            )
        outputs, updates = graph.pure([values[name] for name in graph.input_names], key, train)
        values |= {graph.input_names[position]: new for position, new in updates.items()}
        return outputs[0] if len(outputs) == 1 else outputs, {name: values[name] for name in self._aux_keys}

    def _store(self, arrays: Mapping[str, NDArray]) -> None:
        for name, array in arrays.items():
            if name not in self._arrays or array.shape != self._arrays[name].shape:
                raise MXNetValueError(f"arg_params and aux_params hold no {name!r} of shape {array.shape}")
        for name, array in arrays.items():
            array.copyto(self._arrays[name])
