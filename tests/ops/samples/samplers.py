import numpy as np
from ops.cases import between, case, fixed, integers, normal, positive, values

NAMES = ("uniform", "normal", "exponential")
LOW, HIGH, COUNTS = between(0.2, 0.8, 2), between(2, 3, 2), integers(0, 5, 2, 3)
POINTS = values([[[0.2, 0.3, 0.5], [0.6, 0.3, 0.1]]])

CASES = [
    case("_random_exponential", lam=2, shape=(2, 3), dtype="float16"),
    *(case(f"_random_{name}_like", fixed(normal(2, 3))) for name in NAMES),
    case("_sample_exponential", fixed(HIGH), shape=(3,)),
    case("_sample_uniform", fixed(LOW), fixed(HIGH), shape=(3,)),
    case("_random_uniform", low=-0.3, high=7.1, shape=(50,)),
    case("_random_normal", loc=0.7, scale=1.9, shape=(50,), dtype="float64"),
    case("_sample_normal", fixed(LOW), fixed(HIGH)),
    case("_random_randint", low=-3, high=9, shape=(2, 3)),
    case("_random_randint", low=-(2**40), high=2**62, shape=(3,), dtype="int64"),
    case("_shuffle", fixed(normal(5, 2))),
    case("_sample_multinomial", fixed([0.2, 0.8])),
    case("_sample_multinomial", fixed([[0.2, 0.8], [1, 0]]), shape=(2, 3), dtype="uint8"),
    case("_sample_multinomial", [[0.2, 0.8], [0.5, 0.5]], get_prob=True).better_gradient("random"),
    case("_random_pdf_uniform", between(1, 2, 2, 3), LOW, HIGH),
    case("_random_pdf_normal", normal(2, 3), LOW, HIGH),
    case("_random_pdf_normal", normal(2), LOW, HIGH, is_log=True),
    case("_random_pdf_gamma", positive(2, 3), HIGH, LOW),
    case("_random_pdf_exponential", positive(2, 3), HIGH, is_log=True),
    case("_random_pdf_poisson", COUNTS, HIGH),
    case("_random_pdf_negative_binomial", COUNTS, HIGH, LOW),
    case("_random_pdf_generalized_negative_binomial", COUNTS, HIGH, LOW),
    case("_random_pdf_dirichlet", POINTS, positive(1, 3)),
    *(case(f"_contrib_{test}", fixed([1, np.nan, -np.inf])) for test in ("isnan", "isinf", "isfinite")),
    case("_contrib_allclose", fixed([1, np.nan]), fixed([1.05, np.nan]), rtol=0.1),
    case("_contrib_allclose", fixed([1, 2]), fixed([1.05, 2])),
    case("all_finite", fixed([1, np.inf])),
    case("multi_all_finite", fixed([1, 2]), fixed([[3]]), num_arrays=2),
    case("amp_cast", values([1, 2]).astype("int32"), dtype="float16"),
    case("amp_cast", fixed(normal(3)), dtype="float16"),
    case("amp_multicast", normal(2), normal(3), num_outputs=2),
]
