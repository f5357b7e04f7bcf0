"""Records what MXNet gives for `programs.py`. Run it with a Python that has MXNet 1.9.1."""

import json
import pathlib
import pickle

import mxnet as mx
import numpy as np
import programs

folder = pathlib.Path(__file__).parent / "recorded"
recorded = {
    "optimizers": {label: programs.run_optimizer(mx, label) for label in programs.OPTIMIZERS},
    "schedulers": {name: programs.run_scheduler(mx, name) for name in programs.SCHEDULERS},
    "metrics": {label: programs.run_metric(mx, label) for label in programs.METRICS},
}

scheduler = mx.lr_scheduler.FactorScheduler(2, 0.5)
settings = {"learning_rate": np.float64(0.1), "beta1": 0.8, "lr_scheduler": scheduler}
parameters, trainer = programs.make_trainer(mx, "adam", settings)
recorded["saved weights"] = [each.tolist() for each in programs.train(mx, parameters, trainer, range(3))]
trainer.save_states(str(folder / "trainer.states"))
for protocol in (0, 2):  # Those that Python 2 wrote.
    old = pickle.dumps((trainer._updaters[0].states, trainer.optimizer), protocol)
    (folder / f"trainer-protocol-{protocol}.states").write_bytes(old)
recorded["resumed weights"] = [each.tolist() for each in programs.train(mx, parameters, trainer, range(3, 8))]

for name, keys in [("named", list(programs.SHAPES)), ("two-devices", range(4))]:
    updater = mx.optimizer.get_updater(mx.optimizer.SGD(momentum=0.9, learning_rate=1))
    for position, key in enumerate(keys):
        index = position * 2 // len(keys)
        updater(key, mx.nd.array(programs.gradients(0)[index]), mx.nd.array(programs.first_weights()[index]))
    (folder / f"module-{name}.states").write_bytes(updater.get_states())

lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in recorded.items()]
(folder / "results.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
