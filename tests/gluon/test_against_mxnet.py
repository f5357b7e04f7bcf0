"""Layers, losses and the zoo, against what `record.py` recorded from MXNet."""

import json
import operator
import pathlib

import numpy as np
import pytest
from gluon import cases

import jmx as mx

BLOCKS, ZOO = (
    json.loads((pathlib.Path(__file__).parent / f"recorded/{name}.json").read_text())
    for name in ("blocks", "zoo")
)
ONE_OF_EACH_KIND = {
    "alexnet",
    "inceptionv3",
    "mobilenet0.25",
    "mobilenetv2_0.25",
    "resnet18_v2",
    "resnet50_v1",
    "squeezenet1.1",
    "vgg11_bn",
}


@pytest.mark.parametrize("hybridize", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("label", cases.BLOCKS)
def test_block_gives_the_values_and_gradients_of_mxnet(label, hybridize):
    found = cases.run(mx, *cases.BLOCKS[label], hybridize)
    assert found.keys() == BLOCKS[label].keys()
    for key, expected in BLOCKS[label].items():
        assert found[key].shape == np.shape(expected), key
        np.testing.assert_allclose(found[key], expected, rtol=1e-4, atol=2e-5, err_msg=key)


@pytest.mark.parametrize(
    "name", [name if name in ONE_OF_EACH_KIND else pytest.param(name, marks=pytest.mark.slow) for name in ZOO]
)
def test_zoo_model_has_the_keys_names_shapes_and_graph_of_mxnet(name):
    assert cases.digests(cases.outline(mx, name)) == ZOO[name]


def test_every_layer_and_loss_family_is_recorded():
    def family(kind):
        return kind.__name__.replace("1D", "2D").replace("3D", "2D")

    recorded = {family(operator.attrgetter(name)(mx.gluon)) for name, _, _ in cases.BLOCKS.values()}
    modules = mx.gluon.nn, mx.gluon.loss, mx.gluon.contrib.nn
    offered = {family(kind) for module in modules for kind in vars(module).values() if isinstance(kind, type)}
    structural = {
        "Block",
        "HybridBlock",
        "SymbolBlock",
        "Loss",
        "Lambda",
        "Sequential",
        "HybridSequential",
        "Concurrent",
        "HybridConcurrent",
    }
    not_in_mxnet = {"BalancedSigmoidBCELoss", "CenterLoss", "ContrastiveLoss", "SoftTripletLoss"}
    assert offered - recorded == structural | not_in_mxnet | {"SparseEmbedding"}
