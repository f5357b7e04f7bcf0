from ops.cases import between, case, fixed, integers, normal, positive


def batch_norm(name, *shape, axis=1, **attrs):
    size = shape[axis]
    weights = [positive(size), normal(size), fixed(normal(size)), fixed(positive(size))]
    return case(
        name, normal(*shape), *weights, fix_gamma=False, **attrs, **({"axis": axis} if axis != 1 else {})
    )


def loss(name, *inputs, **attrs):
    return case(name, *inputs, **attrs).training().own_gradient()


STATISTICS = "MXNet gives the mean and the deviation no gradient"
AUXILIARY = "MXNet runs it only in a Symbol"

CASES = [
    case("FullyConnected", normal(2, 3, 2), normal(4, 6), normal(4), num_hidden=4),
    case("FullyConnected", normal(2, 3, 2), normal(4, 2), num_hidden=4, flatten=False, no_bias=True),
    *(
        case("Activation", normal(2, 3), act_type=kind)
        for kind in ("relu", "sigmoid", "softrelu", "softsign", "tanh")
    ),
    case("LeakyReLU", [-2, 0, 3], slope=0.1).own_gradient(),
    case("LeakyReLU", [-2, -0.5, 200], act_type="elu"),
    case("LeakyReLU", normal(2, 3), act_type="gelu"),
    case("LeakyReLU", normal(2, 3), act_type="selu").better_gradient("MXNet's is wrong below 0"),
    case("LeakyReLU", normal(2, 3, 2), normal(3), act_type="prelu"),
    case("LeakyReLU", normal(2, 3), act_type="rrelu").training().unlike_mxnet("it crashes"),
    case("Dropout", normal(2, 3)).better_gradient("MXNet's reads a mask that it never wrote"),
    case("Dropout", normal(4, 3), p=0.25, axes=(1,)).training(),
    *(case(name, normal(2, 3, 2), axis=1, temperature=2.0) for name in ("softmax", "log_softmax", "softmin")),
    case("softmax", normal(2, 3), dtype="float64"),
    case("softmax", normal(2, 3).astype("float16")),
    case("log_softmax", [[1000, 0, -1000]]),
    case("softmax", normal(3, 3), fixed([0, 2, 3]).astype("int32"), use_length=True).better_gradient(
        "it crashes"
    ),
    case("SoftmaxActivation", normal(2, 3)),
    case("SoftmaxActivation", normal(2, 3, 2), mode="channel"),
    case("softmax_cross_entropy", normal(4, 3), integers(0, 3, 4)),
    *(
        loss("SoftmaxOutput", *inputs, normalization=normalization, ignore_label=1, **attrs)
        for normalization in ("null", "batch", "valid")
        for inputs, attrs in [
            ((normal(4, 3), fixed([0, 1, 2, 2])), {"use_ignore": True, "smooth_alpha": 0.1, "grad_scale": 2}),
            ((normal(2, 3, 2), fixed([[0, 1], [2, 2]])), {"multi_output": True}),
        ]
    ),
    loss("SoftmaxOutput", normal(2, 2, 3), integers(0, 3, 2, 2), preserve_shape=True),
    loss("SoftmaxOutput", normal(2, 3), fixed(between(0, 1, 2, 3))),
    loss("LinearRegressionOutput", normal(3, 1), fixed(normal(3))),
    loss("LogisticRegressionOutput", normal(2, 3), integers(0, 2, 2, 3), grad_scale=2),
    loss("MAERegressionOutput", normal(2, 3), fixed(normal(2, 3))),
    loss("SVMOutput", normal(4, 3), integers(0, 3, 4), margin=0.5, regularization_coefficient=2),
    loss("SVMOutput", normal(4, 3), integers(0, 3, 4), use_linear=True),
    loss("MakeLoss", normal(4, 2), normalization="valid", grad_scale=2),
    loss("MakeLoss", normal(4, 2), normalization="batch"),
    loss("make_loss", normal(3)),
    loss("IdentityAttachKLSparseReg", between(0, 1, 3, 2), fixed([0.3, 0.6])).unlike_mxnet(AUXILIARY),
    batch_norm("BatchNorm", 3, 2, 2, 2).training(),
    batch_norm("BatchNorm", 3, 2, 2, 2),
    batch_norm("BatchNorm", 3, 2, 2, axis=-1, momentum=0.5, eps=0.1).training(),
    batch_norm("BatchNorm", 3, 2, use_global_stats=True).training(),
    case("BatchNorm", normal(4, 2), [1, 1], normal(2), fixed([0, 0]), fixed([1, 1])).training(),
    batch_norm("BatchNorm", 4, 2, output_mean_var=True).better_gradient(STATISTICS),
    batch_norm("BatchNorm_v1", 3, 2, 2, 2).training().unlike_mxnet(AUXILIARY),
    batch_norm("_contrib_BatchNormWithReLU", 3, 2, 2, 2).training(),
    batch_norm("_contrib_SyncBatchNorm", 3, 2, 2, 2, key="sample").training(),
    case("LayerNorm", normal(2, 3, 2), positive(3), normal(3), axis=1),
    case("LayerNorm", normal(2, 4), positive(4), normal(4), output_mean_var=True).better_gradient(STATISTICS),
    case("GroupNorm", normal(2, 4, 2), positive(2), normal(2), num_groups=2),
    case("InstanceNorm", normal(2, 2, 4), positive(2), normal(2)),
    *(case("L2Normalization", normal(2, 3, 2), mode=mode) for mode in ("instance", "channel", "spatial")),
    case("LRN", normal(1, 5, 2, 1), nsize=3, alpha=0.5),
    case("LRN", normal(1, 3, 1, 2), nsize=5, alpha=0.5, beta=0.4, knorm=1),
    case("CTCLoss", normal(5, 3, 4), fixed([[1, 1, 2], [3, 0, 0], [0, 0, 0]])),
    case(
        "CTCLoss",
        normal(4, 2, 3),
        fixed([[1, 0], [0, 1]]),
        fixed([3, 4]),
        fixed([2, 1]),
        use_data_lengths=True,
        use_label_lengths=True,
        blank_label="last",
    ),
    case("_contrib_interleaved_matmul_selfatt_qk", normal(2, 2, 12), heads=2),
    case("_contrib_interleaved_matmul_selfatt_valatt", normal(2, 2, 12), normal(4, 2, 2), heads=2),
    case("_contrib_interleaved_matmul_encdec_qk", normal(2, 2, 4), normal(3, 2, 8), heads=2),
    case("_contrib_interleaved_matmul_encdec_valatt", normal(3, 2, 8), normal(4, 2, 3), heads=2),
]
