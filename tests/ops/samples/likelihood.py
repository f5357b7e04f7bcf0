from ops.cases import case, fixed, normal

CASES = [
    case("_log_likelihood", normal(2, 3, 2), fixed([[0, 7], [2, -1]]), axis=1).unlike_mxnet(
        "jmx's own operator"
    ),
    case("_aligned_weights", normal(2), normal(2, 1)).unlike_mxnet("jmx's own operator"),
]
