"""Operators that are made for one use and never registered: graphs, loops and users' operators."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from jmx.ops.attributes import Array, DType
from jmx.ops.registry import Attrs, Environment, Operator

#: A shape in which None stands for an unknown size, or None if even the number of axes is unknown.
PartialShape = tuple[Any, ...] | None


class Bespoke(Operator):
    """`function(arrays, environment)` as an operator. It has no attributes, as they are built in.

    `needs` names the fields of `Environment` that the function reads.
    """

    #: Whether it must run as Python between programs, through `run`, and not inside one.
    eager = False
    #: Whether it makes gradients without a head gradient, as a loss layer does.
    is_loss = False
    #: The most operator calls that `run` could make, where that is known.
    python_calls = math.inf

    def __init__(
        self,
        name: str,
        function: Callable[[Sequence[Array], Environment], Sequence[Array]],
        needs: Iterable[str] = (),
        **facts: Any,
    ) -> None:
        def body(*arrays: Array, **environment: Any) -> Sequence[Array]:
            return function(arrays, Environment(**environment))

        keywords = [inspect.Parameter(field, inspect.Parameter.KEYWORD_ONLY) for field in needs]
        signature = inspect.Signature(
            [inspect.Parameter("arrays", inspect.Parameter.VAR_POSITIONAL), *keywords]
        )
        body.__signature__ = signature  # type: ignore[attr-defined]
        super().__init__(body, name, costly=True, **facts)

    def parse(self, given: Attrs, *, skip: Iterable[str] = ()) -> dict[str, Any]:
        return {}

    def run(self, arrays: Sequence[Any], ctx: Any) -> list[Any]:
        """The outputs of an `eager` operator for these NDArrays."""
        raise NotImplementedError

    def infer_shapes(
        self, shapes: Sequence[PartialShape], dtypes: Sequence[DType]
    ) -> Sequence[PartialShape] | None:
        """What follows from what is known, or None to leave it to the function, as for any operator.

        All three sequences list the inputs and then the outputs.
        """
        return None

    def infer_dtypes(self, dtypes: Sequence[DType | None]) -> Sequence[DType | None]:
        """As `infer_shapes`, for dtypes."""
        return ()
