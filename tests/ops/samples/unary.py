import numpy as np
from ops.cases import between, case, fixed, normal, positive, values

HALVES = [-2.5, -1.5, -0.5, 0.5, 1.5, 2.5, 0.49999997, -0.7, 8388609]
EVERYWHERE = "exp expm1 sin cos arctan sinh cosh tanh arcsinh degrees radians erf sigmoid softsign"
ON_POSITIVES = "log log2 log10 log1p sqrt cbrt rsqrt rcbrt reciprocal gamma gammaln"
WHOLE = values([-7, 0, 4, 27]).astype("int32")

CASES = [
    *(case(op, normal(2, 3)) for op in EVERYWHERE.split()),
    *(case(op, positive(5)) for op in ON_POSITIVES.split()),
    *(case(op, between(-0.9, 0.9, 5)) for op in ("tan", "arcsin", "arccos", "arctanh", "erfinv")),
    *(case(op, HALVES).own_gradient() for op in ("floor", "ceil", "trunc", "fix", "round")),
    *(case(op, [-2, 0, 3]).own_gradient() for op in ("abs", "sign", "relu", "BlockGrad")),
    *(case(op, normal(2, 3)) for op in ("abs", "relu", "negative", "square", "zeros_like", "ones_like")),
    *(case(op, WHOLE) for op in ("abs", "sign", "negative", "square", "relu", "floor", "round")),
    case("sign", fixed([np.nan, -np.inf])),
    case("rint", fixed(HALVES)),
    case("logical_not", fixed([-2, 0, 3])),
    case("arccosh", between(1.2, 4, 5)),
    case("gamma", [-0.5, -1.5, 5]).better_gradient("NaN for negative input"),
    case("cbrt", [-8, 27]),
    case("sigmoid", [-200, 200]),
    case("sqrt", values([0, 3, 4, 99]).astype("int32")),
    case("log10", values([1, 999, 1000]).astype("int32")),
    case("exp", normal(4).astype("float16")),
    case("tanh", normal(4).astype("float64")),
    case("relu", [np.nan, -np.inf, np.inf]).own_gradient(),
    case("clip", normal(2, 3), a_min=-0.5, a_max=0.7),
    case("clip", [-1, 0, 1, 2], a_min=0, a_max=1).own_gradient(),
    case("clip", fixed([np.nan, np.inf, -3]), a_min=0, a_max=1),
    case("clip", WHOLE, a_min=-2.5, a_max=5.5),
    case("clip", values([0, 9, 255]).astype("uint8"), a_min=-1, a_max=300),
    case("hard_sigmoid", [-4, -1, 0.3, 3]),
    case("hard_sigmoid", [-1, 0, 0.5, 1], alpha=0.5, beta=0.5).own_gradient(),
    case("smooth_l1", [-3, -0.2, 0.1, 0.6], scalar=2.0),
    case("smooth_l1", normal(5), scalar=1.0),
    case("cast_storage", normal(3), stype="default"),
    case("add_n", normal(2, 2), normal(2, 2), normal(2, 2)),
    case("_contrib_quadratic", normal(4), a=2, b=-1, c=0.5),
    case("_contrib_div_sqrt_dim", normal(2, 3)),
    case("_contrib_round_ste", HALVES).own_gradient(),
    case("_contrib_sign_ste", [-2, 0, 3]).own_gradient(),
    case("_contrib_gradientmultiplier", normal(3), scalar=-2.5).own_gradient(),
]
