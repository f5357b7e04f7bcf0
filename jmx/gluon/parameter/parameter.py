"""`Parameter`: a weight, with one copy and one gradient on each of its contexts."""

from __future__ import annotations

import operator
import threading
import warnings
import weakref
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jmx import autograd, engine, initializer
from jmx import ndarray as nd
from jmx import symbol as sym
from jmx.base import MXNetAssertionError, MXNetError, MXNetValueError, as_dtype
from jmx.context import Context, cpu, current_context
from jmx.engine.state import changed, state
from jmx.ndarray import NDArray
from jmx.ops.attributes import Shape
from jmx.util import in_mode, is_np_array, is_np_shape, is_numpy

Contexts = Context | Sequence[Context] | None

_STORAGE_TYPES = ("default", "row_sparse", "csr")
#: Kinds of context that name the same memory.
_SAME_PLACE = {True: ("cpu", "cpu_pinned", "cpu_shared"), False: ("gpu", "tpu")}
# A constant with more elements than this is not spelled out in its variable's attributes.
_LARGEST_STATED_CONSTANT = 1024


class DeferredInitializationError(MXNetError):
    """A parameter has no values yet, as its shape waits for the first forward pass."""


class _Deferred(NamedTuple):
    init: Any
    contexts: list[Context]
    default_init: Any


class _StandIns(threading.local):
    #: What `Parameter.data` gives on this thread instead of the stored arrays; see `jmx.functional`.
    arrays: Mapping[Parameter, NDArray] | None = None


stand_ins = _StandIns()


def context_list(ctx: Contexts) -> list[Context]:
    contexts = [ctx or current_context()] if ctx is None or isinstance(ctx, Context) else ctx
    if not (isinstance(contexts, Sequence) and contexts and all(isinstance(c, Context) for c in contexts)):
        raise MXNetAssertionError(f"ctx must be a Context or a list of them, not {ctx!r}")
    return list(contexts)


def shape_is_known(shape: Shape | None) -> bool:
    """Whether a parameter's `shape` has no open size, which is written 0 or -1."""
    return shape is not None and all(size > 0 for size in shape) and (bool(shape) or is_np_shape())


class Parameter:
    """A weight of a Block.

    Args:
        grad_req: Whether backward overwrites the gradient (`"write"`), adds to it (`"add"`), or leaves it
            out (`"null"`).
        shape: A size of 0 is open. With `allow_deferred_init`, the first forward pass fills it in.
        lr_mult, wd_mult: Factors on the optimizer's learning rate and weight decay.
        init: Its own initializer, which beats the one given for the whole network.
        differentiable: If False, `grad_req` stays `"null"`.
    """

    _data: list[NDArray] | None = None
    _grad: list[NDArray] | None = None
    _deferred_init: Any = ()
    _shape: Shape | None = None
    _trainer_link: Any = None
    _var: Any = None
    #: The index into `_data` for each context's name.
    _positions: Mapping[str, int] = {}

    def __init__(
        self,
        name: str,
        grad_req: str = "write",
        shape: Any = None,
        dtype: Any = np.float32,
        lr_mult: float = 1.0,
        wd_mult: float = 1.0,
        init: Any = None,
        allow_deferred_init: bool = False,
        differentiable: bool = True,
        stype: str = "default",
        grad_stype: str = "default",
    ) -> None:
        for kind in (stype, grad_stype):
            if kind not in _STORAGE_TYPES:
                raise MXNetAssertionError(f"{name}: a storage type is one of {_STORAGE_TYPES}, not {kind!r}")
        self.name, self.lr_mult, self.wd_mult, self.init = name, lr_mult, wd_mult, init
        self._dtype, self._stype, self._grad_stype = dtype, stype, grad_stype
        self._allow_deferred_init, self._differentiable = allow_deferred_init, differentiable
        self._grad_req = "null"
        self.grad_req = grad_req
        if shape is not None:
            self.shape = shape

    def __repr__(self) -> str:
        return f"{type(self).__name__} {self.name} (shape={self.shape}, dtype={self.dtype})"

    @property
    def grad_req(self) -> str:
        return self._grad_req

    @grad_req.setter
    def grad_req(self, request: str) -> None:
        if request not in ("write", "add", "null"):
            raise MXNetAssertionError(f"grad_req must be 'write', 'add' or 'null', not {request!r}")
        if self._differentiable and request != self._grad_req:
            self._grad_req = request
            self._init_grad()

    @property
    def dtype(self) -> Any:
        """The type of the elements. Setting it casts them."""
        return self._dtype

    @dtype.setter
    def dtype(self, dtype: Any) -> None:
        self.cast(dtype)

    @property
    def shape(self) -> Any:
        """The shape as far as it is known. Open sizes are -1 under `np_shape`; setting it can only fill them in."""
        shape = self._shape
        return tuple(size or -1 for size in shape) if shape and is_np_shape() else shape

    @shape.setter
    def shape(self, shape: Any) -> None:
        self._shape = self._merged_shape(shape)

    def _merged_shape(self, shape: Any) -> Shape:
        new = tuple(map(operator.index, shape if np.iterable(shape) else [shape]))
        old = self._shape
        if old is None:
            return new
        if len(old) != len(new) or any(a != b and min(a, b) > 0 for a, b in zip(old, new)):
            raise MXNetAssertionError(f"parameter {self.name!r} has shape {old}, which does not fit {new}")
        return tuple(map(max, old, new))

    # Getting values

    def initialize(
        self, init: Any = None, ctx: Contexts = None, default_init: Any = None, force_reinit: bool = False
    ) -> None:
        """Fill the parameter by `init`, else by its own initializer, else by `default_init` or `Uniform()`."""
        if self._data is not None and not force_reinit:
            warnings.warn(f"{self.name!r} is initialized already; force_reinit=True redoes it", stacklevel=2)
            return
        known = shape_is_known(self._shape)
        if not (known or self._allow_deferred_init):
            raise MXNetAssertionError(
                f"cannot initialize {self.name!r}, whose shape is {self._shape}: "
                "give the whole shape, or allow_deferred_init=True"
            )
        default_init = _as_initializer(default_init or initializer.Uniform())
        init = _as_initializer(init or self.init or default_init)
        self._deferred_init = _Deferred(init, context_list(ctx), default_init)
        if known:
            self._finish_deferred_init()

    def _finish_deferred_init(self) -> None:
        if not self._deferred_init:
            return
        if not shape_is_known(self._shape):
            raise MXNetAssertionError(
                f"cannot work out the shape of {self.name!r} beyond {self._shape}: "
                "give its layer in_units or in_channels, or the parameter its whole shape"
            )
        init, contexts, default_init = self._deferred_init
        with engine.host_mode():
            data = in_mode(nd.zeros(self._shape, cpu(), self._dtype))
            if isinstance(init, initializer.Initializer):
                default_init(initializer.InitDesc(self.name, {"__init__": init}), data)
            else:
                init(initializer.InitDesc(self.name), data)
        self._init_impl(data, contexts)

    def _init_impl(self, data: NDArray, ctx_list: Sequence[Context]) -> None:
        with engine.host_mode():
            data = data.as_nd_ndarray().astype(self._dtype, copy=False).tostype(self._stype)
            data = self._in_own_form(in_mode(data)) if self._stype == "default" else data
            self._hold([data.copyto(ctx) for ctx in ctx_list], list(ctx_list))
        self._init_grad()

    def _in_own_form(self, value: Any) -> Any:
        """A parameter that gets its values in NumPy mode hands out `np` arrays and Symbols from then on."""
        numpy = is_np_array() if self._data is None else is_numpy(self._data[0])
        return value.as_np_ndarray() if numpy and getattr(value, "stype", "default") == "default" else value

    def _hold(self, arrays: list[NDArray], contexts: list[Context]) -> None:
        self._data, self._deferred_init = arrays, ()
        self._positions = {
            f"{kind}({ctx.device_id})": position
            for position, ctx in enumerate(contexts)
            for kind in _SAME_PLACE[ctx.is_cpu]
        }

    def _init_grad(self) -> None:
        self._grad = None
        if self._data is not None:
            if self._grad_req != "null":
                with engine.host_mode():
                    zeros = (nd.zeros(x.shape, x.context, x.dtype, self._grad_stype) for x in self._data)
                    self._grad = list(map(self._in_own_form, zeros))
            self._attach_gradients(self._data)

    def _attach_gradients(self, arrays: list[NDArray]) -> None:
        autograd.mark_variables(arrays, self._grad or [None] * len(arrays), self._grad_req)

    def _check_load(self, data: NDArray, ctx: Contexts, cast_dtype: bool) -> None:
        """Raise where `_load_init` would, and change nothing."""
        self._merged_shape(data.shape)
        if not cast_dtype and as_dtype(self._dtype) != data.dtype:
            raise MXNetAssertionError(
                f"parameter {self.name!r} is {as_dtype(self._dtype)}, but was saved as "
                f"{np.dtype(data.dtype)}; load it with cast_dtype=True"
            )
        if ctx is not None and self._data is not None and set(context_list(ctx)) != set(self.list_ctx()):
            raise MXNetAssertionError(
                f"cannot load {self.name!r} on {ctx}, as it is on {self.list_ctx()}; call reset_ctx first"
            )

    def _load_init(
        self, data: NDArray, ctx: Contexts = None, cast_dtype: bool = False, dtype_source: str = "current"
    ) -> None:
        """Take the values of `data`, whether or not the parameter has been initialized."""
        if dtype_source not in ("current", "saved"):
            raise MXNetAssertionError(f"dtype_source must be 'current' or 'saved', not {dtype_source!r}")
        self._check_load(data, ctx, cast_dtype)
        if dtype_source == "saved" and as_dtype(self._dtype) != data.dtype:
            self.cast(data.dtype)
        self.shape = data.shape
        if self._data is not None:
            self.set_data(data)
            return
        self._init_impl(data, context_list(ctx or (self._deferred_init or (None, None))[1]))

    def set_data(self, data: Any) -> None:
        """Overwrite the values on every context."""
        if self._data is None:
            self.list_ctx()
            self._load_init(
                data if isinstance(data, NDArray) else nd.array(data, dtype=self._dtype), None, True
            )
            return
        self.shape = data.shape
        with changed(state, recording=False):
            for array in self._data:
                array[:] = data
        trainer = self._trainer
        if trainer is not None and trainer._kv_initialized and trainer._update_on_kvstore:
            trainer._reset_kvstore()

    @property
    def _trainer(self) -> Any:
        return self._trainer_link and self._trainer_link()

    def _set_trainer(self, trainer: Any) -> None:
        # A cycle would keep a dropped model's arrays until a full collection. Only sparse rows need the Trainer.
        is_weak = trainer is not None and self._stype == "default"
        self._trainer_link = weakref.ref(trainer) if is_weak else lambda: trainer

    def reset_ctx(self, ctx: Contexts) -> None:
        """Move the parameter to other contexts."""
        if self._data is not None:
            self._init_impl(self._reduce(), context_list(ctx))
        elif self._deferred_init:
            self._deferred_init = self._deferred_init._replace(contexts=context_list(ctx))
        else:
            raise MXNetValueError(*self._no_values().args)

    def cast(self, dtype: Any) -> None:
        """Give the values and the gradients another dtype."""
        changes = as_dtype(dtype) != as_dtype(self._dtype)
        self._dtype, self._var = dtype, None
        if changes and self._data is not None:
            with engine.host_mode():
                self._data = [array.astype(dtype).tostype(self._stype) for array in self._data]
                self._grad = self._grad and [
                    each.astype(dtype).tostype(self._grad_stype) for each in self._grad
                ]
            self._attach_gradients(self._data)

    # Reading

    def data(self, ctx: Context | None = None) -> NDArray:
        """The values on `ctx`, which may be left out if there is one copy. Writes to them last."""
        if self._stype != "default":
            raise self._not_dense()
        return self._check_and_get(self._data, ctx)

    def _check_and_get(self, arrays: list[NDArray] | None, ctx: Context | None) -> NDArray:
        if stand_ins.arrays is not None and arrays is self._data and self in stand_ins.arrays:
            return stand_ins.arrays[self]
        if arrays is None:
            raise self._no_values()
        if ctx is None:
            if len(arrays) == 1:
                return arrays[0]
            ctx = current_context()
        try:
            return arrays[self._positions[ctx.name]]
        except KeyError:
            if ctx.device_type == "mesh" and arrays[0].context.device == ctx.device:
                return arrays[0]  # A batch is split over the mesh in its own way.
            raise MXNetError(f"parameter {self.name!r} is on {self.list_ctx()}, and not on {ctx}") from None

    def _no_values(self) -> MXNetError:
        if self._deferred_init:
            return DeferredInitializationError(
                f"parameter {self.name!r} has no values yet, as its shape {self._shape} waits for the first "
                "forward pass: run one batch through the network, or give the layer in_units or in_channels"
            )
        return MXNetError(
            f"parameter {self.name!r} has not been initialized: call the network's initialize() or "
            "load_parameters(). They miss a Block that is only kept in a list or a dict"
        )

    def list_data(self) -> list[NDArray]:
        """The values on each context."""
        if self._stype != "default":
            raise self._not_dense()
        return self._arrays()

    def _not_dense(self) -> MXNetError:
        return MXNetError(f"parameter {self.name!r} is {self._stype}: read it with row_sparse_data(row_id)")

    def _arrays(self) -> list[NDArray]:
        if self._data is None:
            raise self._no_values()
        return self._data

    def grad(self, ctx: Context | None = None) -> NDArray:
        """The gradient on `ctx`."""
        return self._check_and_get(self.list_grad(), ctx)

    def list_grad(self) -> list[NDArray]:
        """The gradient on each context."""
        if self._grad is None:
            self._arrays()
            raise MXNetError(f"parameter {self.name!r} has no gradient, as its grad_req is 'null'")
        return self._grad

    def list_ctx(self) -> list[Context]:
        """The contexts that the parameter is on, or will be on once its shape is known."""
        if self._data is not None:
            return [array.context for array in self._data]
        if self._deferred_init:
            return self._deferred_init[1]
        raise self._no_values()

    def row_sparse_data(self, row_id: NDArray) -> NDArray:
        """A row-sparse parameter with only these rows, on their context. Gradients flow to the parameter."""
        return self._rows(self._check_and_get(self._data, row_id.context), row_id)

    def list_row_sparse_data(self, row_id: NDArray) -> list[NDArray]:
        """`row_sparse_data` on each context."""
        return [self._rows(array, row_id) for array in self._arrays()]

    def _rows(self, array: NDArray, row_id: NDArray) -> NDArray:
        if self._stype != "row_sparse":
            raise MXNetError(f"parameter {self.name!r} is not row-sparse: read it with data()")
        if self._trainer is None:
            raise MXNetError(f"the rows of parameter {self.name!r} are handed out once it has a Trainer")
        with changed(state, recording=False):
            rows = array.retain(nd.array(row_id.asnumpy(), array.context, "int64"))
        rows._link, rows._grad = array._link, array._grad
        return rows

    def _reduce(self) -> NDArray:
        """One copy on the CPU. Copies differ only in running statistics, of which it is the mean."""
        with changed(state, recording=False):
            first, *others = (array.as_nd_ndarray().copyto(cpu()) for array in self._arrays())
        if not all(np.array_equal(first, other, equal_nan=True) for other in others):
            first = nd.array(np.mean([first, *others], axis=0, dtype=np.float64), cpu(), first.dtype)
        return self._in_own_form(first)

    def zero_grad(self) -> None:
        """Clear the gradients, as `grad_req="add"` needs after each update."""
        for gradient in self._grad or ():
            gradient[:] = 0

    def var(self) -> Any:
        """The Symbol that stands for this parameter."""
        if self._var is None:
            shape = self._shape and tuple(size if size > 0 else -is_np_shape() for size in self._shape)
            self._var = sym.var(
                self.name,
                shape=shape,
                dtype=self._dtype,
                lr_mult=self.lr_mult,
                wd_mult=self.wd_mult,
                init=self._stated_init(),
                stype=self._stype,
            )
        return self._in_own_form(self._var)

    def _stated_init(self) -> Any:
        """The initializer, if a symbol file can hold it."""
        init = self.init
        if isinstance(init, initializer.Constant) and np.size(init.value) > _LARGEST_STATED_CONSTANT:
            return None
        return init if isinstance(init, str | initializer.Initializer) else None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_trainer_link": None, "_var": None}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        if self._data is not None:
            self._attach_gradients(self._data)


def _as_initializer(spec: Any) -> Any:
    if isinstance(spec, type):
        raise MXNetAssertionError(f"an initializer must be an instance: write {spec.__name__}()")
    return spec if callable(spec) else initializer.create(spec)


class Constant(Parameter):
    """A parameter that holds `value`, and is never trained."""

    def __init__(self, name: str, value: Any) -> None:
        self.value = value if isinstance(value, NDArray) else in_mode(nd.array(value))
        shape, dtype, init = self.value.shape, self.value.dtype, initializer.Constant(self.value)
        super().__init__(name, "null", shape, dtype, init=init, differentiable=False)
