import subprocess

import numpy as np
import pytest
from module import resuming
from module.resuming import BEFORE, MODELS, RECORDED

import jmx

IN_MXNET = """
import sys, mxnet as mx, numpy as np, resuming
folder, data, outputs = sys.argv[1], resuming.batch(mx, 0)[0], {}
for model in resuming.MODELS:
    module = resuming.bound(mx.mod.Module.load(f"{folder}/module-{model}", 1))
    outputs[f"module-{model}"] = resuming.predict(mx, module)
    net = resuming.network(mx, model)
    net.load_parameters(f"{folder}/{model}.params")
    outputs[f"gluon-{model}"] = net(data).asnumpy()
    net = mx.gluon.SymbolBlock.imports(f"{folder}/{model}-symbol.json", "data", f"{folder}/{model}-0000.params")
    outputs[f"exported-{model}"] = net(data).asnumpy()
np.savez(f"{folder}/outputs.npz", **outputs)
"""


def continued(name):
    with np.load(RECORDED / "continued.npz") as recorded:
        return recorded[name]


@pytest.mark.parametrize("model", MODELS)
def test_a_module_that_mxnet_saved_resumes_step_for_step(model):
    outputs = resuming.resume_module(jmx, RECORDED / f"module-{model}")
    np.testing.assert_allclose(outputs, continued(f"module-{model}"), atol=2e-5)


@pytest.mark.parametrize("model", MODELS)
def test_a_gluon_run_that_mxnet_saved_resumes_step_for_step(model):
    outputs = resuming.resume_network(jmx, model, RECORDED / f"gluon-{model}")
    np.testing.assert_allclose(outputs, continued(f"gluon-{model}"), atol=2e-5)


@pytest.mark.slow
def test_mxnet_loads_what_jmx_saved_and_gives_the_same_outputs(reference_python, tmp_path):
    expected = {}
    for model in MODELS:
        module = resuming.new_module(jmx, model)
        expected[f"module-{model}"] = resuming.finish_module(jmx, module)[-1]
        module.save_checkpoint(tmp_path / f"module-{model}", 1)
        net = resuming.network(jmx, model)
        net.initialize(jmx.init.Uniform(0.5))
        trainer = jmx.gluon.Trainer(net.collect_params(), "sgd", resuming.SGD)
        prediction = resuming.train_network(jmx, net, trainer, BEFORE)[-1]
        expected[f"gluon-{model}"] = expected[f"exported-{model}"] = prediction
        net.save_parameters(tmp_path / f"{model}.params")
        net.export(tmp_path / model)

    subprocess.run([reference_python, "-B", "-c", IN_MXNET, tmp_path], cwd=RECORDED.parent, check=True)

    with np.load(tmp_path / "outputs.npz") as outputs:
        for name, values in expected.items():
            np.testing.assert_allclose(outputs[name], values, atol=2e-5, err_msg=name)
