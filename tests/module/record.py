"""Write `recorded/`: MXNet's checkpoints of the runs in `resuming.py`, and how those runs went on unbroken.

Run it with a Python that has MXNet 1.9.1.
"""

import mxnet as mx
import numpy as np
import resuming
from resuming import AFTER, BEFORE, RECORDED

RECORDED.mkdir(exist_ok=True)
mx.random.seed(0)
np.random.seed(0)
continued = {}
for model in resuming.MODELS:
    module = resuming.new_module(mx, model)
    resuming.train_module(mx, module, BEFORE)
    module.save_checkpoint(str(RECORDED / f"module-{model}"), 1, save_optimizer_states=True)
    continued[f"module-{model}"] = resuming.finish_module(mx, module)

    net = resuming.network(mx, model)
    net.initialize(mx.init.Uniform(0.5))
    trainer = mx.gluon.Trainer(net.collect_params(), "sgd", resuming.SGD)
    resuming.train_network(mx, net, trainer, BEFORE)
    net.save_parameters(str(RECORDED / f"gluon-{model}.params"))
    trainer.save_states(str(RECORDED / f"gluon-{model}.states"))
    continued[f"gluon-{model}"] = resuming.train_network(mx, net, trainer, AFTER)
np.savez(RECORDED / "continued.npz", **continued)
