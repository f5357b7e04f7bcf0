from ops.cases import between, case, fixed, normal

IMAGES = normal(1, 2, 5, 4)
WINDOW = {"kernel": (3, 2), "stride": (2, 2), "pad": (1, 1)}
GROUPED = {
    "kernel": (3, 2),
    "stride": (2, 1),
    "dilate": (1, 2),
    "pad": (1, 0),
    "num_filter": 4,
    "num_group": 2,
}

CASES = [
    case("Convolution", normal(1, 4, 5, 4), normal(4, 2, 3, 2), normal(4), **GROUPED),
    case("Convolution", normal(2, 2, 5), normal(3, 2, 2), kernel=2, num_filter=3, no_bias=True),
    case(
        "Convolution", normal(1, 2, 3, 2, 3), normal(2, 2, 2, 1, 2), normal(2), kernel=(2, 1, 2), num_filter=2
    ),
    case(
        "Deconvolution",
        normal(1, 2, 2, 3),
        normal(2, 2, 3, 2),
        normal(4),
        adj=(1, 0),
        no_bias=False,
        **GROUPED,
    ),
    case(
        "Deconvolution", normal(1, 2, 3), normal(2, 3, 3), kernel=3, stride=2, target_shape=4, num_filter=3
    ).unlike_mxnet("its oneDNN build refuses target_shape"),
    case("im2col", IMAGES, **WINDOW),
    case("col2im", normal(1, 6, 9), output_size=(5, 4), **WINDOW),
    *(
        case("Pooling", IMAGES, pool_type=kind, pooling_convention="full", **WINDOW).training()
        for kind in ("max", "avg", "sum")
    ),
    case("Pooling", IMAGES, pool_type="avg", count_include_pad=False, **WINDOW).training(),
    case("Pooling", normal(1, 3, 3, 2), kernel=(2, 2), pool_type="lp", p_value=2, layout="NHWC"),
    case("Pooling", IMAGES, global_pool=True, pool_type="avg").training(),
    case("Pooling", normal(1, 2, 6, 5), global_pool=True).training(),
    case("Pooling", [[[1, 1, 0, 2, 2]]], kernel=2).training().own_gradient(),
    case(
        "Pooling",
        normal(1, 1, 7).astype("float64"),
        kernel=4,
        stride=2,
        pad=(0, 0, 0),
        pooling_convention="same",
    ).training(),
    case("Pooling_v1", IMAGES, **WINDOW),
    case("UpSampling", normal(1, 2, 2, 2), normal(1, 1, 1, 1), scale=2, sample_type="nearest"),
    case(
        "UpSampling",
        normal(1, 2, 2, 1),
        normal(2, 1, 4, 4),
        scale=2,
        sample_type="bilinear",
        num_filter=2,
        num_args=2,
    ),
    case("Crop", IMAGES, h_w=(2, 3), offset=(2, 1)),
    case("Crop", IMAGES, fixed(normal(1, 1, 2, 2)), center_crop=True),
    case("_contrib_BilinearResize2D", IMAGES, height=7, width=3),
    case("_contrib_BilinearResize2D", IMAGES, scale_height=0.5, scale_width=1.5, align_corners=False),
    case("_contrib_BilinearResize2D", IMAGES, mode="to_odd_up"),
    case("_contrib_AdaptiveAvgPooling2D", IMAGES, output_size=3),
    case("_contrib_AdaptiveAvgPooling2D", IMAGES, output_size=(1, 2)),
    case("GridGenerator", normal(2, 6), transform_type="affine", target_shape=(2, 3)),
    case("GridGenerator", normal(1, 2, 2, 3), transform_type="warp"),
    case("BilinearSampler", normal(2, 2, 3, 4), between(-1.5, 1.5, 2, 2, 2, 3)),
    case(
        "SpatialTransformer",
        IMAGES,
        normal(1, 6),
        target_shape=(2, 3),
        transform_type="affine",
        sampler_type="bilinear",
    ),
    case("Correlation", IMAGES, IMAGES, kernel_size=3, max_displacement=2, stride1=2, stride2=2, pad_size=2),
    case("Correlation", IMAGES, IMAGES, is_multiply=False),
]
