"""Small Gluon programs that run on MXNet and on jmx alike. Each takes the framework as `mx`."""

import hashlib
import json

import numpy as np


def noise(seed, *shape):
    return np.random.RandomState(seed).standard_normal(shape).astype("float32")


def case(name, *inputs, **settings):
    """A Block by its path below `gluon`. An input is an array, None, or the shape of a random one."""
    arrays = [noise(i, *each) if isinstance(each, tuple) else each for i, each in enumerate(inputs)]
    return name, [None if each is None else np.asarray(each, "float32") for each in arrays], settings


SEQUENCE, IMAGE, VOLUME, ROWS = (2, 4, 5), (2, 4, 3, 5), (1, 2, 3, 3, 4), (3, 4)
BITS, COUNTS, COLUMN = noise(9, *ROWS) > 0, np.arange(1, 13).reshape(ROWS), [[1], [0.5], [2]]
SIGNS, SHARES = 2 * BITS - 1, COUNTS / COUNTS.sum(1, keepdims=True)

LAYERS = [
    case("nn.Dense", SEQUENCE, units=3, activation="tanh"),
    case("nn.Dense", SEQUENCE, units=3, flatten=False, use_bias=False),
    case("nn.Embedding", [[0, 2], [2, 1]], input_dim=3, output_dim=2),
    case("nn.Flatten", SEQUENCE),
    case("nn.Dropout", ROWS, rate=0),
    case("nn.Activation", ROWS, activation="softrelu"),
    case("nn.LeakyReLU", ROWS, alpha=0.1),
    case("nn.PReLU", ROWS, in_channels=4),
    case("nn.ELU", ROWS, alpha=0.5),
    case("nn.SELU", ROWS),
    case("nn.GELU", ROWS),
    case("nn.Swish", ROWS, beta=2),
    case("nn.HybridLambda", ROWS, function="tanh"),
    case("nn.BatchNorm", SEQUENCE),
    case("nn.BatchNorm", SEQUENCE, axis=-1, scale=False, momentum=0.5),
    case("nn.BatchNormReLU", IMAGE),
    case("nn.InstanceNorm", SEQUENCE, axis=2, scale=True),
    case("nn.LayerNorm", SEQUENCE, axis=1, epsilon=0.1),
    case("nn.GroupNorm", SEQUENCE, num_groups=2),
    case("nn.Conv1D", SEQUENCE, channels=2, kernel_size=2, dilation=2, activation="relu"),
    case("nn.Conv2D", IMAGE, channels=2, kernel_size=(2, 3), strides=2, padding=(1, 0), groups=2),
    case("nn.Conv3D", VOLUME, channels=1, kernel_size=2, use_bias=False),
    case("nn.Conv1DTranspose", SEQUENCE, channels=1, kernel_size=2, strides=2),
    case("nn.Conv2DTranspose", (1, 2, 2, 2), channels=2, kernel_size=2, strides=2, output_padding=1),
    case("nn.MaxPool1D", SEQUENCE, ceil_mode=True),
    case("nn.MaxPool2D", IMAGE, pool_size=3, strides=2, padding=1),
    case("nn.MaxPool3D", VOLUME),
    case("nn.AvgPool1D", SEQUENCE, padding=1, count_include_pad=False),
    case("nn.AvgPool2D", IMAGE, padding=1),
    case("nn.AvgPool3D", VOLUME, strides=1),
    case("nn.GlobalMaxPool1D", SEQUENCE),
    case("nn.GlobalAvgPool2D", IMAGE),
    case("nn.ReflectionPad2D", (1, 1, 2, 3), padding=1),
    case("contrib.nn.Identity", ROWS),
    case("contrib.nn.SyncBatchNorm", (2, 2, 2, 2), num_devices=1),
    case("contrib.nn.PixelShuffle1D", (1, 4, 3), factor=2),
    case("contrib.nn.PixelShuffle2D", (1, 12, 2, 2), factor=(2, 3)),
    case("contrib.nn.PixelShuffle3D", (1, 12, 2, 2, 2), factor=(2, 3, 2)),
]
LOSSES = [
    case("loss.L1Loss", ROWS, ROWS, COLUMN, weight=2),
    case("loss.L2Loss", ROWS, (12,), batch_axis=1),
    case("loss.HuberLoss", ROWS, ROWS, rho=0.7),
    case("loss.PoissonNLLLoss", ROWS, COUNTS, COLUMN),
    case("loss.PoissonNLLLoss", SHARES, COUNTS, from_logits=False),
    case("loss.SoftmaxCELoss", ROWS, [0, 3, 1], COLUMN),
    case("loss.SoftmaxCELoss", SEQUENCE, np.ones((2, 5)), axis=1),
    case("loss.SoftmaxCELoss", ROWS, SHARES, sparse_label=False, from_logits=True),
    case("loss.SigmoidBCELoss", ROWS, BITS, None, [[1, 2, 3, 4]]),
    case("loss.SigmoidBCELoss", SHARES, BITS, COLUMN, [[1, 2, 3, 4]], from_sigmoid=True),
    case("loss.LogisticLoss", ROWS, SIGNS),
    case("loss.LogisticLoss", ROWS, BITS, label_format="binary"),
    case("loss.HingeLoss", ROWS, SIGNS, margin=0.5),
    case("loss.SquaredHingeLoss", ROWS, SIGNS),
    case("loss.KLDivLoss", ROWS, SHARES, from_logits=False),
    case("loss.CTCLoss", SEQUENCE, [[0, 1], [2, -1]]),
    case("loss.CTCLoss", (4, 2, 5), [[0, 1], [2, 3]], [4, 3], [2, 1], layout="TNC", label_layout="TN"),
    case("loss.TripletLoss", ROWS, ROWS, ROWS, margin=5),
    case("loss.CosineEmbeddingLoss", ROWS, ROWS, [1, -1, -1], COLUMN, margin=-0.5),
    case("loss.SDMLLoss", ROWS, ROWS, smoothing_parameter=0.2),
]
# MXNet has none for the first, and a wrong one for the second.
NO_INPUT_GRADIENT = ("nn.Embedding", "nn.SELU")
BLOCKS = {f"{number} {each[0]}": each for number, each in enumerate(LAYERS + LOSSES)}


def run(mx, name, arrays, settings, hybridize=False):
    """The output of one training pass, the gradient of the first input, and each parameter with its gradient."""
    make = mx.gluon
    for part in name.split("."):
        make = getattr(make, part)
    block, inputs = make(**settings), [None if each is None else mx.nd.array(each) for each in arrays]
    block.initialize()
    block(*inputs)
    parameters = block._collect_params_with_prefix()
    for seed, key in enumerate(sorted(parameters)):
        parameters[key].set_data(mx.nd.array(np.abs(noise(seed, *parameters[key].shape))))
    block.hybridize(hybridize)
    inputs[0].attach_grad("null" if name == "nn.Embedding" else "write")
    with mx.autograd.record():
        output = block(*inputs)
        total = (output * mx.nd.array(noise(5, *output.shape))).sum()
    total.backward()
    found = {"output": output} | ({} if name in NO_INPUT_GRADIENT else {"input gradient": inputs[0].grad})
    for key, parameter in parameters.items():
        if parameter.grad_req != "null":
            found[f"{key} gradient"] = parameter.grad()
        elif "running" in key:
            found[key] = parameter.data()
    return {key: array.asnumpy() for key, array in found.items()}


def outline(mx, model):
    """A zoo model's file keys, names and shapes, and its graph with every node's name and settings."""
    net, side = (
        mx.gluon.model_zoo.vision.get_model(model, prefix="net_"),
        299 if "inception" in model else 224,
    )
    symbol = net(mx.sym.var("data"))
    arguments, _, auxiliary = symbol.infer_shape(data=(1, 3, side, side))
    shapes = dict(zip(symbol.list_arguments() + symbol.list_auxiliary_states(), arguments + auxiliary))
    parameters = sorted(
        [key, each.name, list(map(int, shapes[each.name])), each.grad_req]
        for key, each in net._collect_params_with_prefix().items()
    )
    nodes = json.loads(symbol.tojson())["nodes"]
    graph = [
        [
            node["op"],
            node["name"],
            (sorted if node["op"] == "elemwise_add" else list)(
                nodes[each[0]]["name"] for each in node["inputs"]
            ),
            sorted(item for item in node.get("attrs", {}).items() if item[0] != "cudnn_off"),
        ]
        for node in nodes
        if node["op"] != "null"
    ]
    return {"parameters": parameters, "graph": sorted(graph)}


def digests(outline):
    return {
        key: hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16] for key, value in outline.items()
    }
