"""The one rule that says in which dtype each input reaches an operator."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from jmx.base import MXNetValueError, as_dtype, bfloat16, float32
from jmx.ops import OPERATORS, Operator
from jmx.ops.bespoke import Bespoke
from jmx.ops.registry import Attrs

#: An operator's name, one of its attributes, and the values of that for which it runs in float32.
Condition = tuple[str, str, Sequence[Any]]

HALF_DTYPES = (np.dtype("float16"), bfloat16)

PRODUCTS = ["Convolution", "Deconvolution", "FullyConnected", "RNN"]
#: These take 16 bits if any input has them: attention multiplies its values by softmax's float32.
_MIXED_PRODUCTS = {"dot", "batch_dot", "_np_dot", "_npi_matmul", "_npi_einsum", "_npi_tensordot"}
_MIXED_PRODUCTS |= {"_npi_tensordot_int_axes", *(name for name in OPERATORS if "interleaved_matmul" in name)}
LOSS_LAYERS = [
    f"{kind}Output" for kind in ("Softmax", "LinearRegression", "LogisticRegression", "MAERegression")
]
_BY_NEED = {
    "range": """
        exp expm1 sinh cosh tan square reciprocal rsqrt rcbrt gamma gammaln _rdiv_scalar
        _power _power_scalar _rpower_scalar broadcast_power _hypot _hypot_scalar broadcast_hypot
    """,
    "accuracy near a pole": "log log2 log10 log1p arcsin arccos arctanh erfinv",
    "long sums": """
        sum nansum mean prod nanprod norm moments _square_sum cumsum khatri_rao
        softmax log_softmax softmin SoftmaxActivation LayerNorm GroupNorm InstanceNorm L2Normalization LRN
    """,
    "losses": "softmax_cross_entropy _log_likelihood smooth_l1 CTCLoss SVMOutput MakeLoss make_loss",
    "positions as floats": "argmax argmin argmax_channel argsort topk _contrib_arange_like",
}
IN_FLOAT32 = [*" ".join(_BY_NEED.values()).split(), *LOSS_LAYERS]
_ALSO_IN_NP = (
    "exp2 logaddexp power power_scalar rpower_scalar rtrue_divide_scalar hypot std var average cumprod"
)
IN_FLOAT32 += [
    name
    for stem in (*IN_FLOAT32, *_ALSO_IN_NP.split())
    for name in (f"_np_{stem}", f"_npi_{stem}")
    if name in OPERATORS
]
IN_FLOAT32 += [
    name
    for name, op in OPERATORS.items()
    if name.startswith("_linalg_")
    or (op.body.__module__ == "jmx.ops.tensor.np_linalg" and name not in IN_FLOAT32)
]
CONDITIONS: list[Condition] = [
    ("Activation", "act_type", ["softrelu"]),
    ("LeakyReLU", "act_type", ["elu", "selu"]),
]
#: These take inputs of several dtypes on purpose, as does every operator that overwrites one.
_AS_GIVEN = {"Cast", "amp_cast", "amp_multicast", "multi_all_finite", "multi_sum_sq", "_index", "_assign"}


def half_dtype(spec: Any) -> np.dtype:
    dtype = as_dtype(spec)
    if dtype not in HALF_DTYPES:
        raise MXNetValueError(f"mixed precision uses float16 or bfloat16, not {dtype}")
    return dtype


def _registered(name: str) -> str:
    if name not in OPERATORS:
        raise MXNetValueError(f"there is no operator {name!r}")
    return OPERATORS[name].name


class Policy:
    """Products take `half`, sensitive operators float32, and any other float32 if its inputs are mixed.

    The operators that the arguments name are added to the default lists, and win over them.
    """

    def __init__(
        self,
        half: Any,
        in_half: Iterable[str] | None = None,
        in_float32: Iterable[str] | None = None,
        conditions: Iterable[Condition] | None = None,
    ) -> None:
        self.half = half_dtype(half)
        low, high = (set(map(_registered, names or ())) for names in (in_half, in_float32))
        if low & high:
            raise MXNetValueError(
                f"{', '.join(sorted(low & high))} cannot run in both {self.half} and float32"
            )
        self._dtypes = dict.fromkeys(PRODUCTS, self.half) | dict.fromkeys(IN_FLOAT32, float32)
        self._dtypes |= dict.fromkeys(low, self.half) | dict.fromkeys(high, float32)
        self._conditions: dict[str, list[tuple[str, set[str]]]] = {}
        for name, key, values in (*CONDITIONS, *(conditions or ())):
            self._conditions.setdefault(_registered(name), []).append((key, set(map(str, values))))

    def dtype_for(self, op: Operator, attrs: Attrs, dtypes: Sequence[np.dtype]) -> np.dtype | None:
        """The dtype for those inputs that are `half` or float32, or None to leave them as they are."""
        if op.name in _AS_GIVEN or isinstance(op, Bespoke) or op.updated_positions(attrs, len(dtypes)):
            return None
        if any(str(attrs.get(key)) in values for key, values in self._conditions.get(op.name, ())):
            return float32
        common = self.half if op.name in _MIXED_PRODUCTS else float32
        return self._dtypes.get(op.name, common if common in dtypes else None)

    def needs_cast(self, dtype: np.dtype, wanted: np.dtype | None) -> bool:
        return wanted is not None and dtype != wanted and dtype in (self.half, float32)
