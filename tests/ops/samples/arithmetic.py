from ops.cases import case, fixed, normal, positive, values

TIES, OTHER = [[-1, 0, 2], [3, 0, 1]], [[-1, 2, 0], [1, 0, 1]]
LEFT, RIGHT = values([-7, 7, -5, 6]).astype("int32"), values([2, -2, -3, 3]).astype("int32")
TESTS = "equal not_equal greater greater_equal lesser lesser_equal logical_and logical_or logical_xor".split()  # noqa: SIM905
SMOOTH = ["maximum", "minimum", "hypot", "power", "mod"]
BASIC = ["add", "sub", "mul", "div"]
WITH_NUMBER = ["plus", "minus", "rminus", "mul", "div", "rdiv", "rmod", "rpower", *SMOOTH]

CASES = [
    *(case(f"elemwise_{op}", normal(3), positive(3)) for op in BASIC),
    *(case(f"_{op}", positive(3), positive(3)) for op in SMOOTH),
    *(case(f"broadcast_{op}", positive(2, 1), positive(3)) for op in BASIC + SMOOTH),
    *(case(f"_{op}_scalar", positive(3), scalar=1.3) for op in WITH_NUMBER),
    *(case(f"_{op}", fixed(TIES), fixed(OTHER)) for op in TESTS),
    *(case(f"broadcast_{op}", fixed(TIES), fixed([0, 0, 2])) for op in TESTS),
    *(case(f"_{op}_scalar", fixed(TIES), scalar=2) for op in TESTS),
    *(case(f"broadcast_{op}", LEFT, RIGHT) for op in ("add", "mul", "div", "mod", "maximum", "lesser")),
    *(case(f"_{op}", TIES, OTHER).own_gradient() for op in ("maximum", "minimum")),
    *(case(f"_{op}_scalar", TIES, scalar=0).own_gradient() for op in ("maximum", "minimum")),
    case("_mod", fixed([-7, 7, 5]), fixed([2, -2, 0])),
    case("_mul_scalar", LEFT, scalar=2.7),
    case("_power_scalar", [-2, 0, 3], scalar=2),
    case("elemwise_add", normal(3).astype("float16"), normal(3).astype("float16")),
    case("Cast", [-1.7, 0.5, 300], dtype="uint8"),
    case("Cast", [-1.7, 0.5, 300], dtype="int64"),
    case("Cast", normal(3), dtype="float64"),
    case("_copy", normal(3)),
    case("_full", shape=(2, 3), value=2.5),
    case("_zeros", shape=(2,), dtype="int8"),
    case("_ones", shape=(2, 1)),
]
