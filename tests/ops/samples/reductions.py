import numpy as np
from ops.cases import case, fixed, integers, normal, values

X = normal(2, 3, 2)
HOLES = fixed([[1, np.nan, 3], [np.nan, np.nan, np.nan]])

CASES = [
    *(case(op, X, axis=1) for op in ("sum", "mean", "prod", "nansum", "nanprod", "max", "min")),
    *(case(op, X) for op in ("sum", "mean", "max", "norm")),
    case("sum", X, axis=()),
    case("sum", X, axis=(0, -1), keepdims=True),
    case("sum", X, keepdims=True),
    case("mean", X, axis=0, exclude=True),
    case("sum", X, axis=(0, 1, 2), exclude=True),
    case("sum", values([200, 100]).astype("uint8")),
    case("sum", normal(40).astype("float16")),
    case("mean", values([[-7, 2], [4, 3]]).astype("int32"), axis=1),
    case("max", integers(-9, 9, 2, 3).astype("int8"), axis=0),
    case("max", [[3, 3], [1, 2]], axis=1).own_gradient(),
    case("min", [1, 1, 2]).own_gradient(),
    case("prod", [[0, 3], [4, 6]], axis=1).better_gradient("NaN at a zero"),
    case("nansum", HOLES, axis=1),
    case("nanprod", HOLES, axis=1),
    case("_square_sum", X, axis=1).unlike_mxnet("takes only sparse input"),
    case("norm", X, axis=(0, 2), keepdims=True),
    case("norm", X, ord=1, axis=-1),
    case("norm", fixed([[3e30, 4e30], [0, 0]]), axis=1),
    case("norm", fixed(X), out_dtype="float64").unlike_mxnet("ignores out_dtype without safe accumulation"),
    case("moments", X, axes=(0, 2)),
    case("moments", X, axes=(1,), keepdims=True),
    *(case(op, fixed(X), axis=1) for op in ("argmax", "argmin")),
    case("argmax", fixed(X)),
    case("argmax", fixed(X), axis=-1, keepdims=True),
    case("argmax", values([1, 5, 5]).astype("int32"), axis=0),
    case("argmax_channel", fixed(normal(3, 4))),
    case("cumsum", X, axis=1),
    case("cumsum", X),
    case("cumsum", values([100, 100, 100]).astype("int8"), dtype="int32"),
]
