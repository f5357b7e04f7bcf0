"""Small programs that run on jmx and, from `record.py`, on MXNet. Each takes the framework as `mx`."""

import numpy as np

SHARED = {"rescale_grad": 0.7, "clip_gradient": 0.6, "wd": 0.05}
OPTIMIZERS = {
    "sgd": ("sgd", {}),
    "momentum": ("sgd", {"momentum": 0.9, **SHARED}),
    "nag": ("nag", {"momentum": 0.9, **SHARED}),
    "plain nag": ("nag", SHARED),
    "signum": ("signum", {"wd_lh": 0.1, **SHARED}),
    "signsgd": ("signum", {"momentum": 0, **SHARED}),
    "dcasgd": ("dcasgd", {"lamda": 2.0, **SHARED}),
    "lars": ("lars", {"momentum": 0.9, "eta": 0.5, "eps": 0.01, **SHARED}),
    "lbsgd": ("lbsgd", {"momentum": 0.9, "batch_scale": 2, "updates_per_epoch": 2, **SHARED}),
    "lbsgd lars": ("lbsgd", {"warmup_strategy": "lars", **SHARED}),
    "adam": ("adam", SHARED),
    "adamax": ("adamax", SHARED),
    "nadam": ("nadam", SHARED),
    "lamb": ("lamb", {"lower_bound": 1.5, "upper_bound": 2.0, **SHARED}),
    "ftml": ("ftml", SHARED),
    "ftrl": ("ftrl", {"lamda1": 0.3, **SHARED}),
    "adagrad": ("adagrad", SHARED),
    "groupadagrad": ("groupadagrad", {"rescale_grad": 0.7}),
    "adadelta": ("adadelta", SHARED),
    "rmsprop": ("rmsprop", {"clip_weights": 0.8, **SHARED}),
    "centered rmsprop": ("rmsprop", {"centered": True, **SHARED}),
    "test": ("test", {"rescale_grad": 0.7}),
}
SHAPES = {"a_weight": (2, 3), "b_bias": (3, 1)}
STEPS = 6


def noise(seed, shape):
    return np.random.RandomState(seed).standard_normal(shape).astype("float32")


def make_optimizer(mx, label):
    name, settings = OPTIMIZERS[label]
    scheduler = mx.lr_scheduler.FactorScheduler(2, 0.5)
    optimizer = mx.optimizer.create(
        name, learning_rate=0.1, lr_scheduler=scheduler, param_idx2name=dict(enumerate(SHAPES)), **settings
    )
    optimizer.set_lr_mult({"b_bias": 2.0})
    return optimizer


def first_weights():
    return [noise(i, shape) for i, shape in enumerate(SHAPES.values())]


def gradients(step):
    return [noise(100 * step + 10 + i, shape) for i, shape in enumerate(SHAPES.values())]


def run_optimizer(mx, label):
    updater = mx.optimizer.get_updater(make_optimizer(mx, label))
    weights = [mx.nd.array(each) for each in first_weights()]
    for step in range(STEPS):
        updater([0, 1], [mx.nd.array(each) for each in gradients(step)], weights)
    return np.concatenate([each.asnumpy().ravel() for each in weights]).tolist()


WARM = {"base_lr": 1.0, "warmup_steps": 3, "warmup_begin_lr": 0.1}
SCHEDULERS = {
    "FactorScheduler": {"step": 2, "factor": 0.5, "stop_factor_lr": 0.05, **WARM},
    "MultiFactorScheduler": {"step": [4, 5, 9], "factor": 0.1, "warmup_mode": "constant", **WARM},
    "PolyScheduler": {"max_update": 10, "pwr": 3, "final_lr": 0.2, **WARM},
    "CosineScheduler": {"max_update": 10, "final_lr": 0.2, **WARM},
}


def run_scheduler(mx, name):
    scheduler = getattr(mx.lr_scheduler, name)(**SCHEDULERS[name])
    return [scheduler(count) for count in (0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 30)]


METRICS = {
    "acc": ("acc", {}, 4),
    "top k": ("top_k_accuracy", {"top_k": 2}, 4),
    "ce": ("ce", {}, 4),
    "nll": ("nll_loss", {}, 4),
    "perplexity": ("perplexity", {"ignore_label": 1}, 4),
    "pcc": ("pcc", {}, 4),
    "f1": ("f1", {}, 2),
    "micro f1": ("f1", {"average": "micro"}, 2),
    "mcc": ("mcc", {}, 2),
    "micro mcc": ("mcc", {"average": "micro"}, 2),
    "mae": ("mae", {}, 0),
    "mse": ("mse", {}, 0),
    "rmse": ("rmse", {}, 0),
    "pearson": ("pearsonr", {}, 0),
    "micro pearson": ("pearsonr", {"average": "micro"}, 0),
    "loss": ("loss", {}, 0),
}


def batch(label, seed, size):
    classes = METRICS[label][2]
    if not classes:
        return noise(seed, (size,)), noise(seed, (size,)) + noise(seed + 50, (size,))
    scores = np.exp(noise(seed, (size, classes)))
    return np.random.RandomState(seed).randint(0, classes, size), scores / scores.sum(1, keepdims=True)


def run_metric(mx, label):
    name, settings, _ = METRICS[label]
    metric = mx.metric.create(name, **settings)
    for seed, size in enumerate([9, 9, 14]):
        metric.update(*([mx.nd.array(each)] for each in batch(label, seed, size)))
    return [metric.get()[0], float(metric.get()[1])]


def make_trainer(mx, optimizer="adam", settings=None, ctx=None, prefix="", **options):
    parameters = mx.gluon.ParameterDict(prefix)
    for (name, shape), values in zip(SHAPES.items(), first_weights()):
        parameters.get(name, shape=shape).initialize(ctx=ctx, init=mx.init.Constant(mx.nd.array(values)))
    return parameters, mx.gluon.Trainer(parameters, optimizer, settings, **options)


def train(mx, parameters, trainer, steps):
    """Pulls the weights towards a new target at each step. Replicas share the loss equally."""
    for step in steps:
        with mx.autograd.record():
            losses = [
                ((data - mx.nd.array(target, data.context, data.dtype)) ** 2).sum()
                / len(parameter.list_ctx())
                for parameter, target in zip(parameters.values(), gradients(step))
                for data in parameter.list_data()
            ]
        mx.autograd.backward(losses)
        trainer.step(2)
    return [parameter.list_data()[-1].asnumpy() for parameter in parameters.values()]
