from ops.cases import case, fixed, normal

ONLY_SPARSE = "takes only sparse arrays"

CASES = [
    case("_sparse_retain", normal(3, 2), fixed([2, 0])).unlike_mxnet(ONLY_SPARSE),
    case("_contrib_getnnz", fixed([[0, 2], [3, 4]]), axis=1).unlike_mxnet(ONLY_SPARSE),
]
