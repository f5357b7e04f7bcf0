from ops.cases import case, fixed, normal, positive

ANY, POSITIVE = fixed(normal(2, 3)), fixed(positive(2, 3))
HALF, LARGE = ANY.astype("float16"), fixed([[9, 10, 11], [12, 13, 14]])
STEP = {"lr": 0.1, "wd": 0.2, "rescale_grad": 0.7, "clip_gradient": 0.5}
LAMB = {"t": 3, "wd": 0.2, "rescale_grad": 0.7, "clip_gradient": 0.5, "beta2": 0.8}
SEVERAL = {"num_weights": 2, "rescale_grad": 0.7, "clip_gradient": 0.5}
RATES, DECAYS = (0.1, 0.3), (0.2, 0.0)

CASES = [
    case("_sparse_adagrad_update", ANY, ANY, POSITIVE, **STEP).unlike_mxnet("only for sparse gradients"),
    case("multi_sum_sq", ANY, fixed(normal(4)), num_arrays=2),
    case("sgd_update", ANY, ANY, lr=0.1),
    case("sgd_update", ANY, ANY, lazy_update=False, **STEP),
    case("sgd_mom_update", ANY, ANY, ANY, momentum=0.9, **STEP),
    # With decay, MXNet gives another momentum unless `out` is the weight; the optimizer tests cover that.
    case("nag_mom_update", ANY, ANY, ANY, momentum=0.9, **{**STEP, "wd": 0}),
    case("mp_sgd_update", HALF, HALF, ANY, **STEP).within(2e-3),
    case("mp_sgd_mom_update", HALF, HALF, ANY, ANY, momentum=0.9, **STEP).within(2e-3),
    case("mp_nag_mom_update", HALF, HALF, ANY, ANY, momentum=0.9, **STEP).within(2e-3),
    case("signsgd_update", ANY, ANY, **STEP),
    case("signum_update", ANY, ANY, ANY, momentum=0.9, wd_lh=0.1, **STEP),
    case("adam_update", ANY, ANY, ANY, POSITIVE, beta2=0.8, **STEP),
    case("rmsprop_update", ANY, ANY, POSITIVE, clip_weights=0.6, **STEP),
    case("rmspropalex_update", ANY, ANY, LARGE, ANY, ANY, **STEP),
    case("ftrl_update", ANY, ANY, ANY, POSITIVE, lamda1=0.4, **STEP),
    case("ftml_update", ANY, ANY, POSITIVE, POSITIVE, ANY, lr=0.1, t=3, wd=0.2, beta2=0.8, clip_grad=0.5),
    case("_contrib_group_adagrad_update", ANY, ANY, fixed([[1], [2]]), lr=0.1).unlike_mxnet(
        "only for sparse gradients"
    ),
    case("lamb_update_phase1", ANY, ANY, ANY, POSITIVE, **LAMB),
    case("lamb_update_phase1", ANY, ANY, ANY, POSITIVE, bias_correction=False, **LAMB),
    case("mp_lamb_update_phase1", HALF, HALF, ANY, POSITIVE, ANY, **LAMB),
    case("lamb_update_phase2", ANY, ANY, fixed([3]), fixed([2]), lr=0.1, upper_bound=2.5),
    case("lamb_update_phase2", ANY, ANY, fixed([0]), fixed([2]), lr=0.1),
    case("mp_lamb_update_phase2", HALF, ANY, fixed([1]), fixed([2]), ANY, lr=0.1, lower_bound=2.5)
    .unlike_mxnet("MXNet never writes the master copy")
    .within(2e-3),
    case("_adamw_update", ANY, ANY, ANY, POSITIVE, fixed([1]), lr=0.1, eta=0.8, wd=0.2),
    case("_mp_adamw_update", HALF, HALF, ANY, POSITIVE, ANY, fixed([0.5]), lr=0.1, eta=0.8).within(2e-3),
    case(
        "multi_lars",
        *map(fixed, [[1, 2, 3], [4, 0, 1], [9, 1, 0], [0.1, 0.2, 0]]),
        eta=0.1,
        eps=0.01,
        rescale_grad=0.5,
    ),
]
for name, arrays, settings in [
    ("multi_sgd_update", [ANY, ANY], SEVERAL),
    ("multi_sgd_mom_update", [ANY, ANY, ANY], {"momentum": 0.9, **SEVERAL}),
    ("multi_mp_sgd_update", [HALF, HALF, ANY], SEVERAL),
    ("multi_mp_sgd_mom_update", [HALF, HALF, ANY, ANY], {"momentum": 0.9, **SEVERAL}),
]:
    listed = case(name, *arrays * 2, lrs=RATES, wds=DECAYS, **settings)
    preloaded = case(f"preloaded_{name}", *arrays * 2, fixed(RATES), fixed(DECAYS), **settings)
    CASES += [
        each.within(2e-3).unlike_mxnet("MXNet cannot run it without out=") for each in (listed, preloaded)
    ]
