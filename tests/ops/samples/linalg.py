from ops.cases import case, normal, positive

SQUARE = [[3, 1, -1], [0.5, 4, 1], [1, -2, 5]]
SYMMETRIC = [[[4, 1, 0.5], [1, 3, -1], [0.5, -1, 6]], [[2, 0.2, 0], [0.2, 1, 0.1], [0, 0.1, 5]]]

CASES = [
    case(
        "_linalg_gemm",
        normal(3, 2, 2),
        normal(4, 2, 3),
        normal(2, 2, 4),
        transpose_a=True,
        transpose_b=True,
        alpha=2,
        beta=3,
        axis=0,
    ),
    case("_linalg_gemm2", normal(2, 2, 3), normal(2, 3, 1), alpha=0.5),
    case("_linalg_syrk", normal(2, 3), transpose=True, alpha=2),
    *(case(name, SQUARE, normal(3, 2)) for name in ("_linalg_trmm", "_linalg_trsm")),
    *(
        case(name, SQUARE, normal(2, 3), rightside=True, transpose=True, lower=False, alpha=2)
        for name in ("_linalg_trmm", "_linalg_trsm")
    ),
    # Only one triangle is read, and both share its gradient.
    case("_linalg_potrf", SYMMETRIC).own_gradient(),
    case("_linalg_syevd", SYMMETRIC).own_gradient().within(1e-4),
    case("_linalg_potri", [[2, 0], [1, 3]]),
    case("_linalg_potri", [[2, 1], [0, 3]], lower=False),
    case("_linalg_gelqf", [[2, 9, 1], [1, 3, 5]]),
    case("_linalg_inverse", SQUARE),
    case("_linalg_det", SYMMETRIC),
    case("_linalg_slogdet", SQUARE),
    case("_linalg_sumlogdiag", positive(2, 2)),
    case("_linalg_extractdiag", normal(2, 3, 3), offset=-1),
    case("_linalg_makediag", normal(2, 2), offset=1),
    case("_linalg_extracttrian", normal(4, 4), offset=1),
    case("_linalg_extracttrian", normal(2, 2, 2)),
    case("_linalg_maketrian", normal(6), lower=False),
]
