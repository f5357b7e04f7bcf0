"""The calls that operators.py times. Each runs on jmx and on MXNet, with `F` for `nd`, `sym` or `np`."""

from collections.abc import Callable
from typing import NamedTuple

#: The side `n` of a matrix. Other shapes grow with it.
SIZES = {"small": 32, "large": 1216}


class Case(NamedTuple):
    family: str
    inputs: tuple
    nd: Callable
    np: "Callable | None"
    #: How many of the leading inputs have gradients.
    gradients: int


def floats(shape):
    return lambda random, n: random.uniform(0.1, 1, shape(n))


def positions(shape, below=lambda n: n):
    return lambda random, n: random.randint(0, below(n), shape(n))


def positive_definite(random, n):
    factor = random.uniform(-1, 1, (n // 4, n))
    return factor @ factor.T


def probabilities(random, n):
    """MXNet needs rows that sum to 1: it stops at the class where the running sum passes its draw."""
    return random.dirichlet([1] * n, n // 8)


MATRIX, ROW, COLUMN = floats(lambda n: (n, n)), floats(lambda n: (1, n)), floats(lambda n: (n, 1))
VECTOR, ROWS = floats(lambda n: (n,)), positions(lambda n: (n,))
MASK = positions(lambda n: (n, n), lambda n: 2)
STRIP = floats(lambda n: (n // 8, n))
CUBE = floats(lambda n: (n // 16, n // 16, n // 4))
SQUARES = floats(lambda n: (n // 32, n // 16, n // 16))
IMAGES = floats(lambda n: (n // 128 + 1, 32, n // 32 + 7, n // 32 + 7))
CHANNELS, FILTERS = floats(lambda n: (32,)), floats(lambda n: (32, 32, 3, 3))
LENGTHS = positions(lambda n: (n // 16,), lambda n: n // 16)
SEQUENCES, STATE = floats(lambda n: (n // 32 + 2, n // 32, 64)), floats(lambda n: (1, n // 32, 64))

CASES = {}


def add(family, name, inputs, nd, np=None, gradients=None):
    """`np=True` says that the same function serves `np`."""
    gradients = len(inputs) if gradients is None else gradients
    CASES[name] = Case(family, inputs, nd, nd if np is True else np, gradients)


def named(name, **attrs):
    return lambda F, *arrays: getattr(F, name)(*arrays, **attrs)


def unfolded(name, **attrs):
    return lambda F, *arrays: getattr(F, name)(arrays, **attrs)


for name in ["exp", "log", "sqrt", "tanh", "abs", "sin"]:
    add("unary", name, [MATRIX], named(name), True)
for name in ["relu", "sigmoid", "erf"]:
    add("unary", name, [MATRIX], named(name))
add("unary", "gelu", [MATRIX], named("LeakyReLU", act_type="gelu"))
add("unary", "softrelu", [MATRIX], named("Activation", act_type="softrelu"))
add("unary", "clip", [MATRIX], lambda F, x: F.clip(x, 0.3, 0.7), True)
add("unary", "cast", [MATRIX], lambda F, x: x.astype("int32"), True, 0)

add("binary", "add", [MATRIX, MATRIX], lambda F, a, b: a + b, True)
add("binary", "divide", [MATRIX, MATRIX], lambda F, a, b: a / b, True)
add("binary", "times_number", [MATRIX], lambda F, x: x * 3, True)
add("binary", "power", [MATRIX], lambda F, x: x**2, True)
add("binary", "add_row", [MATRIX, ROW], named("broadcast_add"), named("add"))
add("binary", "times_column", [MATRIX, COLUMN], named("broadcast_mul"), named("multiply"))
add("binary", "maximum", [MATRIX, MATRIX], named("maximum"), True)
add("binary", "greater", [MATRIX, MATRIX], lambda F, a, b: a > b, True, 0)
add("binary", "where", [MATRIX, MATRIX, MASK], lambda F, a, b, mask: F.where(mask, a, b), True, 2)
add("binary", "add_n", [MATRIX] * 4, named("add_n"))

add("reductions", "sum", [MATRIX], named("sum"), True)
add("reductions", "sum_rows", [MATRIX], named("sum", axis=0), True)
add("reductions", "mean_last", [MATRIX], named("mean", axis=1), True)
add("reductions", "max", [MATRIX], named("max", axis=1), True)
add("reductions", "prod", [CUBE], named("prod", axis=1), True)
add("reductions", "norm", [MATRIX], named("norm"))
add("reductions", "argmax", [MATRIX], named("argmax", axis=1), True, 0)
add("reductions", "cumsum", [MATRIX], named("cumsum", axis=1), True)

add("shapes", "transpose", [MATRIX], named("transpose"), True)
add("shapes", "swap_axes", [CUBE], lambda F, x: F.swapaxes(x, 0, 1), True)
add("shapes", "concat", [MATRIX] * 2, named("concat", dim=1), unfolded("concatenate", axis=1))
add("shapes", "stack", [STRIP] * 40, named("stack"), unfolded("stack"))
add("shapes", "split", [MATRIX], lambda F, x: F.split(x, 4, axis=1)[1], True)
add("shapes", "slice", [MATRIX], named("slice_axis", axis=1, begin=3, end=-3), lambda F, x: x[:, 3:-3])
add("shapes", "tile", [STRIP], lambda F, x: F.tile(x, (4, 2)), True)
add("shapes", "repeat", [STRIP], lambda F, x: F.repeat(x, 8, axis=0), True)
add("shapes", "flip", [MATRIX], named("flip", axis=1), True)
add("shapes", "pad", [IMAGES], named("pad", mode="constant", pad_width=(0, 0, 0, 0, 1, 1, 1, 1)))
add("shapes", "reflect", [IMAGES], named("pad", mode="reflect", pad_width=(0, 0, 0, 0, 2, 2, 2, 2)))

add("indexing", "take", [MATRIX, ROWS], named("take"), lambda F, x, rows: x[rows], 1)
add("indexing", "pick", [MATRIX, ROWS], named("pick"), None, 1)
add("indexing", "one_hot", [ROWS], named("one_hot", depth=1000), None, 0)
add("indexing", "gather_nd", [MATRIX, positions(lambda n: (2, 8 * n))], named("gather_nd"), None, 1)
add(
    "indexing",
    "embedding",
    [floats(lambda n: (2000, 128)), positions(lambda n: (n // 32, n // 4), lambda n: 2000)],
    lambda F, table, words: F.Embedding(words, table, input_dim=2000, output_dim=128),
    gradients=1,
)

add("ordering", "sort", [STRIP], named("sort"), None, 0)
add("ordering", "argsort", [STRIP], named("argsort"), True, 0)
add("ordering", "topk", [STRIP], named("topk", k=5, ret_typ="value"))

for name in ["SequenceMask", "SequenceReverse"]:
    add("sequences", name, [CUBE, LENGTHS], named(name, use_sequence_length=True), None, 1)

add("random", "uniform", [MATRIX], lambda F, x: F.random.uniform_like(x), None, 0)
add("random", "normal", [MATRIX], lambda F, x: F.random.normal_like(x), None, 0)
add("random", "multinomial", [probabilities], lambda F, x: F.random.multinomial(x), None, 0)
add("random", "shuffle", [MATRIX], named("shuffle"), None, 0)
add("random", "dropout", [MATRIX], named("Dropout", mode="always"))

add("products", "dot", [STRIP, MATRIX], named("dot"), True)
add("products", "dot_vector", [MATRIX, VECTOR], named("dot"), True)
add("products", "batch_dot", [SQUARES] * 2, named("batch_dot", transpose_b=True), named("matmul"))
add(
    "products",
    "dense",
    [MATRIX, floats(lambda n: (128, n)), floats(lambda n: (128,))],
    named("FullyConnected", num_hidden=128),
)

add("linalg", "cholesky", [positive_definite], named("linalg_potrf"), lambda F, x: F.linalg.cholesky(x))
add("linalg", "inverse", [positive_definite], named("linalg_inverse"), lambda F, x: F.linalg.inv(x))

add("softmax", "softmax", [MATRIX], named("softmax"))
add("softmax", "log_softmax", [MATRIX], named("log_softmax"))
add("softmax", "SoftmaxOutput", [MATRIX, ROWS], named("SoftmaxOutput"), None, 1)
add(
    "softmax",
    "ctc",
    [SEQUENCES, lambda random, n: random.randint(1, 64, (n // 32, n // 128 + 1))],
    named("ctc_loss"),
    gradients=1,
)

WINDOW = {"kernel": (3, 3), "pad": (1, 1), "num_filter": 32, "no_bias": True}
add("convolution", "conv", [IMAGES, FILTERS], named("Convolution", **WINDOW))
add("convolution", "deconv", [IMAGES, FILTERS], named("Deconvolution", stride=(2, 2), **WINDOW))
add(
    "convolution",
    "depthwise",
    [IMAGES, floats(lambda n: (32, 1, 3, 3))],
    named("Convolution", num_group=32, **WINDOW),
)
add("pooling", "max_pool", [IMAGES], named("Pooling", kernel=(3, 3), stride=(2, 2)))
add("pooling", "avg_pool", [IMAGES], named("Pooling", kernel=(2, 2), stride=(2, 2), pool_type="avg"))
add("pooling", "global_pool", [IMAGES], named("Pooling", global_pool=True, pool_type="avg"))
add("resizing", "upsample", [IMAGES], named("UpSampling", scale=2, sample_type="nearest"))
add("resizing", "bilinear", [IMAGES], lambda F, x: F.contrib.BilinearResize2D(x, height=60, width=60))
add("resizing", "adaptive_pool", [IMAGES], lambda F, x: F.contrib.AdaptiveAvgPooling2D(x, output_size=6))

add("normalization", "batch_norm", [IMAGES, *[CHANNELS] * 4], named("BatchNorm", fix_gamma=False), None, 3)
add("normalization", "layer_norm", [MATRIX, VECTOR, VECTOR], named("LayerNorm"))
add("normalization", "instance_norm", [IMAGES, CHANNELS, CHANNELS], named("InstanceNorm"))
add("normalization", "l2_norm", [MATRIX], named("L2Normalization"))

add(
    "recurrent",
    "lstm",
    [SEQUENCES, lambda random, n: random.uniform(-0.1, 0.1, 8 * 64 * 65), STATE, STATE],
    named("RNN", mode="lstm", state_size=64, num_layers=1),
    gradients=2,
)
