"""`NDArray`, MXNet's mutable array."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

import jmx
from jmx.base import MXNetError, MXNetTypeError, MXNetValueError, as_dtype
from jmx.context import Context, cpu
from jmx.engine import dispatch, preparation
from jmx.engine.values import ArrayType, constant, host_buffer, host_copy, settle
from jmx.formats import params
from jmx.ndarray import backward, indexing, sparse_storage, tape
from jmx.ndarray.arithmetic import Arithmetic
from jmx.ndarray.handle import Handle
from jmx.ndarray.invocation import invoke, transfer
from jmx.ndarray.operators import function_for
from jmx.ops import OPERATORS, calling
from jmx.ops.attributes import Shape, dimension
from jmx.ops.tensor.shapes import reshaped


class NDArray(Arithmetic):
    """An array on a device. Operators return at once, and the values are computed by the time they are read.

    Make one with `nd.array`, `nd.zeros` and the like. Most operators of one input are also methods.
    """

    __array_priority__ = 1000.0
    writable = True
    _grad: NDArray | None = None
    #: Whether one element has shape `()` in every mode, and not `(1,)`.
    _has_scalars = False

    @property
    def shape(self) -> Shape:
        return self._type.shape

    @property
    def size(self) -> int:
        return self._type.size

    @property
    def ndim(self) -> int:
        return len(self._type.shape)

    @property
    def dtype(self) -> Any:
        """The NumPy scalar type of the elements, such as `numpy.float32`."""
        return self._type.dtype.type

    @property
    def context(self) -> Context:
        return self._type.ctx

    ctx = context

    @property
    def T(self) -> NDArray:
        """The array with its axes reversed."""
        return self if len(self._type.shape) < 2 else invoke(OPERATORS["transpose"], (self,), {})

    # Reading

    def asnumpy(self) -> np.ndarray:
        """A writable NumPy copy."""
        return np.array(dispatch.read(self._value), order="C")

    def asscalar(self) -> Any:
        """The only element, as a NumPy scalar."""
        if self._type.size != 1:
            raise MXNetValueError(
                f"only an array of one element is a scalar; this one has shape {self.shape}"
            )
        return dispatch.read(self._value).flat[0]

    def to_jax(self) -> jax.Array:
        """The current contents as a JAX array, without a copy. Later writes to this array leave it as it is."""
        return dispatch.to_jax(self._value)

    def wait_to_read(self) -> None:
        """Block until the values exist."""
        dispatch.wait(self._cell.value)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if copy is False:
            raise ValueError("an NDArray cannot become a NumPy array without a copy")
        return np.array(dispatch.read(self._value), dtype, order="C")

    def __float__(self) -> float:
        return float(self.asscalar())

    def __int__(self) -> int:
        return int(self.asscalar())

    def __index__(self) -> int:
        if self._type.size != 1 or self._type.dtype.kind not in "iu":
            raise MXNetTypeError(f"only an array of one integer is an index, not {self._type}")
        return int(self.asscalar())

    def __bool__(self) -> bool:
        if self._type.size > 1:
            raise MXNetValueError(f"the truth of an array of shape {self.shape} is ambiguous")
        return self._type.size == 1 and bool(self.asscalar())

    def __repr__(self) -> str:
        value = self._value
        traced = isinstance(value.data, jax.core.Tracer)
        label = f"<{type(self).__name__} {'x'.join(map(str, self.shape))} @{self.context}>"
        return f"\n{value.data if traced else dispatch.read(value, 'printing')}\n{label}"

    def __format__(self, spec: str) -> str:
        return format(self.asscalar(), spec) if spec else str(self)

    # Parts and views

    __getitem__ = indexing.get_item
    __setitem__ = indexing.set_item

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array of shape () has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[NDArray]:
        return map(self.__getitem__, range(len(self)))

    def reshape(self, *shape: Any, **kwargs: Any) -> NDArray:
        """A view with another shape, in which 0, -1, -2, -3 and -4 mean what they do for `nd.reshape`."""
        reverse = kwargs.pop("reverse", False)
        codes = shape[0] if len(shape) == 1 and np.iterable(shape[0]) else shape or kwargs.pop("shape", None)
        if kwargs or codes is None:
            raise MXNetTypeError("reshape takes a shape, and optionally reverse")
        codes = tuple(map(dimension, codes)) if np.iterable(codes) else (dimension(codes),)
        try:
            target = codes if codes == self.shape else reshaped(self.shape, codes, reverse)
            if math.prod(target) != self.size:
                raise ValueError("the sizes differ")
        except (ValueError, IndexError) as error:
            raise MXNetValueError(
                f"reshape: cannot give shape {codes} to an array of {self.shape}: {error}"
            ) from None
        return indexing.view(self, 0, target)

    def flatten(self, inplace: bool = False) -> NDArray:
        """The array with all axes after the first merged; with `inplace`, as a view."""
        return self.reshape(0, -1) if inplace else invoke(OPERATORS["Flatten"], (self,), {})

    def expand_dims(self, axis: int, inplace: bool = False) -> NDArray:
        """The array with a new axis of length 1; with `inplace`, as a view."""
        expanded = invoke(OPERATORS["expand_dims"], (self,), {"axis": axis})
        return indexing.view(self, 0, expanded.shape) if inplace else expanded

    def squeeze(self, axis: int | Shape | None = None, inplace: bool = False) -> NDArray:
        """The array without the axes of length 1 in `axis`, or all of them; with `inplace`, as a view."""
        squeezed = invoke(OPERATORS["squeeze"], (self,), {"axis": axis})
        return indexing.view(self, 0, squeezed.shape) if inplace else squeezed

    def slice_assign(self, rhs: Any, begin: Shape, end: Shape, step: Shape) -> NDArray:
        """Assign to the slices that `begin`, `end` and `step` give for the leading axes."""
        self[tuple(map(slice, begin, end, step or [None] * len(begin)))] = rhs
        return self

    slice_assign_scalar = slice_assign

    # Copies

    def astype(self, dtype: Any, copy: bool = True) -> NDArray:
        """A copy in `dtype`; without `copy`, the array itself if it has that dtype."""
        dtype = as_dtype(dtype)
        if dtype == self._type.dtype:
            return self.copy() if copy else self
        return invoke(OPERATORS["Cast"], (self,), {"dtype": dtype})

    def copy(self) -> NDArray:
        """An array with the same contents, which writes to this one do not reach."""
        return transfer(self, self._type.ctx)

    def copyto(self, other: NDArray | Context) -> NDArray:
        """Copy into an array of the same shape, casting to its dtype, or to a new array on a context."""
        if isinstance(other, Context):
            return transfer(self, other)
        if not isinstance(other, NDArray):
            raise MXNetTypeError(f"copyto takes an NDArray or a Context, not {type(other).__name__}")
        if other.shape != self.shape:
            raise MXNetValueError(f"copyto: cannot copy shape {self.shape} into shape {other.shape}")
        indexing.overwrite(other, self)
        return other

    def as_in_context(self, context: Context) -> NDArray:
        """The array itself if it is on `context`, and otherwise a copy there."""
        return self if self._type.ctx == context else self.copyto(context)

    def as_nd_ndarray(self) -> NDArray:
        return self

    def as_np_ndarray(self) -> Any:
        """An `np.ndarray` on the same memory, at the same place on the tape."""
        if self.stype != "default":
            raise MXNetTypeError(f"mx.np has no {self.stype} arrays; convert with tostype('default')")
        return self._seen_as(jmx.np.ndarray)

    def _seen_as(self, kind: type[NDArray]) -> Any:
        twin = object.__new__(kind)
        twin._cell, twin._window, twin._seen = self._cell, self._window, self._seen
        twin._link, twin._grad = self._link, self._grad
        return twin

    def tostype(self, stype: str) -> NDArray:
        """A copy with the given storage type."""
        if stype == self.stype:
            return self.copy()
        return invoke(OPERATORS["cast_storage"], (self,), {"stype": stype})

    def __copy__(self) -> NDArray:
        return self._dense(self._value)

    def __deepcopy__(self, memo: dict[int, Any]) -> NDArray:
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (dispatch.read(self._value, "pickling"), self.context)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Complete an array that MXNet pickled: its state is one record of a `.params` file."""
        record = params.decode_record(state["handle"], "a pickled NDArray")
        Handle.__init__(
            self, constant(record if isinstance(record, np.ndarray) else record.to_dense(), cpu())
        )
        self._window = None

    # DLPack

    def __dlpack__(self, **options: Any) -> Any:
        return self.to_jax().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.to_jax().__dlpack_device__()  # type: ignore[attr-defined]

    def to_dlpack_for_read(self) -> Any:
        """A DLPack capsule of the current contents, which its consumer must not change."""
        return self.__dlpack__()

    def to_dlpack_for_write(self) -> Any:
        """A DLPack capsule whose consumer writes into this array, until jmx next writes to it. CPU only."""
        if not self.context.is_cpu:
            raise MXNetError(
                f"an array on {self.context} cannot be lent for writing: JAX's buffers never change"
            )
        self._host_array()
        settle(self._cell.value)  # Done later, it would leave the consumer writing to an old copy.
        capsule = self._host_view().__dlpack__()
        preparation.lend(self._cell.value.data)
        return capsule

    # Gradients

    def attach_grad(self, grad_req: str = "write", stype: str | None = None) -> None:
        """Cut the array from its history, and give it a zeroed `grad` for backward to fill."""
        backward.mark_variables(self, blank(self._type, stype or self.stype), grad_req)

    @property
    def grad(self) -> NDArray | None:
        return self._grad

    @property
    def _fresh_grad(self) -> bool:
        """Whether backward has written `grad` since this was last set to False."""
        return self._link is not None and getattr(self._link[0], "fresh", False)

    @_fresh_grad.setter
    def _fresh_grad(self, fresh: bool) -> None:
        if self._link is not None and type(self._link[0]) is tape.Leaf:
            self._link[0].fresh = fresh

    def detach(self) -> NDArray:
        """A view of the whole array that is not on the tape."""
        return self._view(0, self.shape)

    def backward(
        self, out_grad: NDArray | None = None, retain_graph: bool = False, train_mode: bool = True
    ) -> None:
        """`autograd.backward` of this array."""
        backward.backward(self, out_grad, retain_graph, train_mode)

    if TYPE_CHECKING:

        def __getattr__(self, operator_name: str) -> Any: ...


def blank(like: ArrayType, stype: str) -> NDArray:
    """Zeros that touch no memory."""
    if stype != "default":
        return Handle._from_stored(sparse_storage.empty(stype, like.shape, like.dtype), like.ctx)
    try:
        return NDArray(constant(host_buffer(like.shape, like.dtype, np.zeros), like.ctx))
    except (MemoryError, ValueError) as error:
        raise MXNetError(f"cannot allocate an array of shape {like.shape}: {error}") from None


def _unpickle(data: np.ndarray, ctx: Context) -> NDArray:
    """An accelerator that this host lacks gives way to the CPU, so that the values can always be had."""
    try:
        return NDArray(constant(host_copy(data), ctx))
    except MXNetError:
        return NDArray(constant(host_copy(data), cpu()))


def _reduction_method(name: str) -> Any:
    """`np.sum(x)` and its like call the method with NumPy's keywords, of which `dtype=None` asks nothing."""
    function = function_for(OPERATORS[name], name)

    def method(self: NDArray, *args: Any, dtype: Any = None, **kwargs: Any) -> Any:
        return function(self if dtype is None else self.astype(dtype, copy=False), *args, **kwargs)

    return calling.describe(method, OPERATORS[name], name, __name__, ["dtype", "out"])


Handle._dense = NDArray
for _name in calling.METHODS:
    if _name not in vars(NDArray) and _name in OPERATORS:
        _make = (
            _reduction_method if _name in ("sum", "mean", "prod") else lambda n: function_for(OPERATORS[n], n)
        )
        setattr(NDArray, _name, _make(_name))
