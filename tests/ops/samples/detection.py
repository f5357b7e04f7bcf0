from ops.cases import between, case, fixed, normal, positive

BOXES = [[0.1, 0.1, 0.5, 0.5], [0.15, 0.1, 0.55, 0.5], [0.5, 0.4, 0.9, 1.0], [0.0, 0.6, 0.3, 0.9]]
ANCHORS = fixed([BOXES])
ROWS = [[kind, score, *box] for kind, score, box in zip([0, 0, 1, 0], [0.6, 0.9, 0.7, 0.05], BOXES)]
TRUTH = fixed([[[1, 0.1, 0.1, 0.5, 0.6], [-1] * 5], [[-1] * 5] * 2])
REGIONS = fixed([[0, 1, 2, 9, 7], [1, -3, 3.3, 6, 14]])
GRID = {"pooled_size": (2, 2), "spatial_scale": 0.5}
POSITIONS = {"pooled_size": 3, "group_size": 2, "spatial_scale": 0.5}
MOVING = {"kernel": (2, 1), "pad": (1, 0), "stride": (2, 1), "num_filter": 2, "num_deformable_group": 2}

CASES = [
    case("_contrib_box_iou", BOXES[:3], ANCHORS).own_gradient(),
    case(
        "_contrib_box_encode",
        *map(fixed, [[[1, 0, 1, -1]], [[1, 0, 0, 0]], ANCHORS, [BOXES[1:3]], normal(4), positive(4)]),
    ),
    case("_contrib_box_decode", normal(2, 4, 4), ANCHORS, std0=0.1, clip=0.5, format="corner").own_gradient(),
    case("_contrib_box_nms", ROWS, id_index=0, valid_thresh=0.1).own_gradient(),
    case("_contrib_box_nms", fixed([ROWS, ROWS[::-1]]), topk=3, out_format="center"),
    case("_contrib_bipartite_matching", fixed(normal(2, 4, 3)), threshold=0.0),
    case("_contrib_MultiBoxPrior", fixed(normal(1, 1, 2, 3)), sizes=(0.5, 0.9), ratios=(2, 0.5), clip=True),
    case("_contrib_MultiBoxTarget", ANCHORS, TRUTH, fixed(normal(2, 3, 4)), negative_mining_ratio=0.5),
    case(
        "_contrib_MultiBoxDetection",
        fixed(between(0, 1, 2, 3, 4)),
        fixed(normal(2, 16)),
        ANCHORS,
        threshold=0.4,
        force_suppress=True,
    ),
    case(
        "_contrib_MultiProposal",
        *map(
            fixed, [between(0, 1, 2, 4, 3, 4), between(-0.4, 0.4, 2, 8, 3, 4), [[48, 64, 1], [40, 50, 0.8]]]
        ),
        scales=(1, 2),
        ratios=(0.5,),
        rpn_pre_nms_top_n=8,
        rpn_post_nms_top_n=8,
        rpn_min_size=8,
        threshold=0.2,
        output_score=True,
    ),
    case("ROIPooling", normal(2, 2, 5, 6), REGIONS, **GRID),
    case("_contrib_ROIAlign", normal(2, 1, 5, 6), REGIONS, **GRID),
    case(
        "_contrib_ROIAlign",
        normal(2, 4, 3, 4),
        REGIONS,
        sample_ratio=2,
        aligned=True,
        position_sensitive=True,
        **GRID,
    ),
    case("_contrib_RROIAlign", normal(1, 2, 5, 6), fixed([[0, 6, 5, 7, 4, 30]]), **GRID).better_gradient(
        "MXNet has none"
    ),
    case("_contrib_PSROIPooling", normal(2, 4, 4, 4), REGIONS, output_dim=1, **POSITIONS),
    case(
        "_contrib_DeformablePSROIPooling",
        normal(2, 8, 3, 4),
        REGIONS,
        normal(2, 4, 1, 1),
        output_dim=2,
        part_size=1,
        sample_per_part=2,
        trans_std=0.1,
        **POSITIONS,
    ),
    case(
        "_contrib_DeformableConvolution",
        normal(1, 2, 3, 3),
        normal(1, 8, 2, 3),
        normal(2, 2, 2, 1),
        normal(2),
        **MOVING,
    ),
    case(
        "_contrib_ModulatedDeformableConvolution",
        normal(1, 2, 3, 3),
        normal(1, 8, 2, 3),
        positive(1, 4, 2, 3),
        normal(2, 2, 2, 1),
        no_bias=True,
        **MOVING,
    ).unlike_mxnet("MXNet runs it only on a GPU"),
]
