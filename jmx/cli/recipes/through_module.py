"""Trains a config's model as a Symbol in a `Module`, in place of Gluon's autograd and `Trainer`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from jmx import gluon
from jmx import symbol as sym
from jmx.cli.recipes.config import Config
from jmx.cli.recipes.data import Data
from jmx.cli.recipes.learners import GluonLearner
from jmx.cli.recipes.options import ConfigError
from jmx.gluon.contrib.estimator import BatchProcessor, GradientUpdateHandler
from jmx.io import DataBatch
from jmx.module import Module


class _ModuleSteps(BatchProcessor, GradientUpdateHandler):
    def __init__(self, module: Module) -> None:
        super().__init__()
        self._module = module

    def _forward_on(self, batch: Any, is_train: bool) -> Any:
        self._module.forward(DataBatch(batch[:1], batch[1:2]), is_train)
        loss, pred = self._module.get_outputs()
        return batch[:1], [batch[1].as_in_context(pred.context)], [pred], [loss]

    def fit_batch(self, estimator: Any, train_batch: Any, batch_axis: int = 0) -> Any:
        processed = self._forward_on(train_batch, is_train=True)
        self._module.backward()
        return processed

    def evaluate_batch(self, estimator: Any, val_batch: Any, batch_axis: int = 0) -> Any:
        return self._forward_on(val_batch, is_train=False)

    def batch_end(self, estimator: Any, *args: Any, **kwargs: Any) -> None:
        self._module.update()


class ModuleLearner(GluonLearner):
    """The Block only supplies the graph and the first weights, and takes the weights back to save them."""

    def __init__(self, config: Config, data: Data, steps_per_epoch: int) -> None:
        super().__init__(config, data, steps_per_epoch)
        if not isinstance(self.net, gluon.HybridBlock):
            raise ConfigError('interface = "module" needs model.name to give a HybridBlock')
        pred, size = self.net(sym.var("data")), config.settings.batch_size
        graph = sym.Group([sym.MakeLoss(self._estimator.loss(pred, sym.var("label"))), sym.BlockGrad(pred)])
        self._module = Module(graph, ["data"], ["label"], context=self.contexts)
        self._module.bind([("data", (size, *self.sample_shape))], [("label", (size, *self.label_shape))])
        self._give_weights_to_module()
        optimizer = self._new_optimizer()
        optimizer.rescale_grad = 1 / size
        self._module.init_optimizer(optimizer=optimizer)
        self._estimator.batch_processor = steps = _ModuleSteps(self._module)
        self._handlers = [steps]

    def _give_weights_to_module(self) -> None:
        weights = {name: each.data(self.contexts[0]) for name, each in self.net.collect_params().items()}
        self._module.set_params(weights, weights, allow_extra=True)

    def save(self, folder: Path) -> None:
        parameters, (arguments, states) = self.net.collect_params(), self._module.get_params()
        for name, weights in (arguments | states).items():
            parameters[name].set_data(weights)
        self._save_weights(folder)
        self._module.save_optimizer_states(str(folder / "optimizer.states"))

    def load(self, folder: Path) -> None:
        self._load_weights(folder)
        self._give_weights_to_module()
        self._module.load_optimizer_states(str(folder / "optimizer.states"))
