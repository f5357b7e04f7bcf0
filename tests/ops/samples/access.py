from ops.cases import case, fixed, normal, values

X, STARTS, ROWS = normal(3, 4), values([0, 1]).astype("int32"), fixed([2, -3])
KEY = {"spans": (3, 3), "pattern": ("array", (2,))}

CASES = [
    each.unlike_mxnet("jmx's own operators for indexing")
    for each in [
        case("_window", X, offset=4, shape=(2, 2)),
        case("_set_window", X, normal(4), offset=8),
        case("_index", X, STARTS, ROWS, shape=(2, 2), **KEY),
        case("_assign", X, normal(2, 2), STARTS, ROWS, **KEY),
        case("_fit", normal(1, 1, 3), shape=(2, 3)),
    ]
]
