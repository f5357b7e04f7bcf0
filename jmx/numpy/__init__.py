"""`mx.np`. Only the name of its array class exists, for programs that ask whether an array is one."""

from typing import Any, NoReturn

from jmx.base import MXNetError
from jmx.ndarray import NDArray

_ADVICE = "jmx does not have mx.np yet; use mx.nd, or jax.numpy on x.to_jax()"


class _Missing(MXNetError, AttributeError):
    pass


class ndarray(NDArray):
    """The array class of `mx.np`, of which there are no instances."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise MXNetError(_ADVICE)


def __getattr__(name: str) -> NoReturn:
    raise _Missing(f"mx.np.{name}: {_ADVICE}")
