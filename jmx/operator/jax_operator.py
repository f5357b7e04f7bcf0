"""A user's JAX function as an operator."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax

from jmx.base import MXNetValueError
from jmx.ops import Environment
from jmx.ops.attributes import Array, DType
from jmx.ops.bespoke import Bespoke


def _value(text: str) -> Any:
    """The literal that an attribute spells, or else the text itself."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return float(text) if text in ("inf", "-inf", "nan") else text


class JaxOperator(Bespoke):
    """`function(*arrays, **keywords)`, which is given `key` and `train` if it has such keyword-only parameters."""

    def __init__(
        self, op_type: str, function: Callable[..., Any], outputs: int, attrs: Mapping[str, str]
    ) -> None:
        self.op_type, self._function, self._count = op_type, function, outputs
        self._keywords = {key: _value(text) for key, text in attrs.items()}
        parameters = inspect.signature(function).parameters.values()
        positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        self._names = [p.name for p in positional if p.default is p.empty and p.name not in attrs]
        supplied = {p.name for p in parameters if p.kind is p.KEYWORD_ONLY} - attrs.keys()
        needs = [field for field, name in (("rng", "key"), ("train", "train")) if name in supplied]
        super().__init__("Custom", self._call, needs, outputs=outputs, inputs=lambda attrs: self._names)

    def _call(self, arrays: Sequence[Array], environment: Environment) -> Sequence[Array]:
        keywords = dict(self._keywords)
        if self.draws:
            keywords["key"] = environment.rng.key()
        if self.reads_mode:
            keywords["train"] = environment.train
        # The engine always allows 64 bits, but the function was written for JAX's defaults.
        with jax.enable_x64(any(each.dtype.itemsize == 8 for each in arrays)):
            results = self._function(*arrays, **keywords)
        results = results if isinstance(results, tuple | list) else [results]
        if len(results) != self._count:
            raise MXNetValueError(f"{self.op_type} gave {len(results)} outputs; tell from_jax with outputs=")
        return results

    def infer_dtypes(self, dtypes: Sequence[DType | None]) -> Sequence[DType | None]:
        """A guess, until shapes are known and the function can be traced."""
        return [dtypes[0]] * len(dtypes)
