import numpy as np
from ops.cases import case, fixed, integers, normal, values

X, WILD = normal(3, 4), fixed([[0, 7], [-1, 1.9]])
COORDINATES, LENGTHS = fixed([[2, 0, 1], [1, 3, 1]]), fixed([3, 1])
SEQUENCE_OPS = ("SequenceMask", "SequenceLast", "SequenceReverse")

CASES = [
    case("take", X, WILD).better_gradient("does not clip as its forward does"),
    case("take", X, WILD, axis=1, mode="wrap"),
    case("take", X, values([2, 0, 2]).astype("int64"), axis=-1, mode="raise"),
    case("Embedding", WILD, X, input_dim=3, output_dim=4),
    case("Embedding", values([2, 2, 0]).astype("int32"), X, input_dim=3, output_dim=4),
    case("pick", X, fixed([-1, 9, 2])),
    case("pick", X, fixed([-1, 4, 2, 0]), axis=0, mode="wrap", keepdims=True),
    case("pick", normal(2, 3, 2), integers(0, 3, 2, 1, 2), axis=1),
    case("pick", normal(3), fixed([1])),
    case("batch_take", X, values([3, 0, 9]).astype("int32")).better_gradient("has none"),
    case("fill_element_0index", fixed(X), fixed([7, 8, 9]), fixed([3, 0, 1])),
    case("one_hot", WILD, depth=3),
    case("one_hot", values([1, 0]).astype("uint8"), depth=2, on_value=8, off_value=-1, dtype="int32"),
    case("gather_nd", X, COORDINATES),
    case("gather_nd", X, fixed([[[2, 2], [0, -1]]])).better_gradient("does not wrap as its forward does"),
    case("scatter_nd", normal(3), COORDINATES, shape=(3, 4)),
    case("_backward_gather_nd", normal(3, 2), fixed([[1, 0, 1]]), shape=(3, 2)),
    case("_contrib_index_copy", X, fixed([2, 0]), normal(2, 4)),
    case("where", integers(0, 2, 3, 4), X, X),
    case("where", values([1, 0, -2]).astype("int32"), X, X),
    case("_contrib_boolean_mask", X, fixed([1, 0, 1])),
    case("_contrib_index_array", fixed(normal(2, 3))),
    case("_contrib_index_array", fixed(normal(2, 1, 2)), axes=(-1, 0)),
    case("_ravel_multi_index", COORDINATES, shape=(3, 4)),
    case("_ravel_multi_index", COORDINATES.astype("int32"), shape=(-1, 4)),
    case("_unravel_index", fixed([9, 3, 5]), shape=(3, 4)),
    *(case(op, normal(4, 2, 2), LENGTHS, use_sequence_length=True) for op in SEQUENCE_OPS),
    *(case(op, normal(3, 2, 2)).better_gradient("can crash") for op in SEQUENCE_OPS),
    case("SequenceMask", normal(2, 4), LENGTHS, use_sequence_length=True, axis=1, value=-9),
    case("SequenceLast", normal(2, 4, 2), LENGTHS, use_sequence_length=True, axis=1),
    case("sort", X).better_gradient("fails without the indices"),
    case("sort", fixed(X), axis=0, is_ascend=False),
    case("sort", fixed(X), axis=None),
    case("argsort", fixed(X), axis=0),
    case("argsort", fixed(X), axis=None, is_ascend=False, dtype="int32"),
    case("topk", fixed(X)),
    case("topk", X, k=2, ret_typ="value"),
    case("topk", X, k=2, axis=0, ret_typ="both", is_ascend=True, dtype="int32"),
    case("topk", fixed(X), k=2, ret_typ="mask"),
    case("topk", fixed(X), k=3, axis=None),
    case("topk", values([3, 9, -1]).astype("int32"), k=0, ret_typ="value"),
    *(
        case("topk", fixed([0, np.nan, -0.0, 1, 0, -np.nan, 1]), k=6, is_ascend=up).unlike_mxnet("unstable")
        for up in (True, False)
    ),
    case("_histogram", fixed([-1, 0, 0.5, 1, 2, 2.5]), bin_cnt=4, range=(0, 2)),
    case("_histogram", fixed([-1, 0, 0.5, 1, 1.7, 2.5]), fixed([0, 0.2, 1, 2])),
    case("dot", X, normal(4, 2)),
    case("dot", normal(3), normal(3)),
    case("dot", X, normal(4)).better_gradient("refuses a vector"),
    case("dot", normal(2, 1, 3), normal(3, 2, 2)),
    case("dot", normal(3, 2, 1), normal(2, 2, 3), transpose_a=True, transpose_b=True),
    case("batch_dot", normal(2, 2, 3), normal(2, 3, 1)),
    case("batch_dot", normal(2, 1, 3, 2), normal(2, 1, 2, 3), transpose_a=True, transpose_b=True),
    case("khatri_rao", normal(2, 2), normal(3, 2), normal(1, 2)).better_gradient("has none"),
]
