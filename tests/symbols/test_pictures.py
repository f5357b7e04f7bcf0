from xml.etree import ElementTree

import pytest

import jmx as mx
from jmx import sym

AWKWARD = '<b>"a":\\N & \\'


def network(name="first"):
    weight = sym.var("shared")
    hidden = sym.FullyConnected(sym.var("data"), weight, num_hidden=4, name=name)
    hidden = sym.FullyConnected(sym.BatchNorm(hidden, name="bn"), weight, num_hidden=4, name="second")
    return sym.SoftmaxOutput(hidden, name="softmax")


def test_a_summary_counts_each_learned_weight_once(capsys):
    mx.viz.print_summary(network(), {"data": (8, 4)})
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["first(FullyConnected)", "4", "20", "data"] in rows
    assert ["bn(BatchNorm)", "4", "8", "first"] in rows
    assert ["Total", "params:", str(16 + 4 + 8 + 4)] in rows


def test_a_notebook_shows_the_layers_with_names_as_text():
    picture = ElementTree.fromstring(network(AWKWARD)._repr_svg_())
    texts = [each.text for each in picture if each.tag.endswith("text")]
    assert {AWKWARD, "FullyConnected 4", "softmax_label"} <= set(texts)
    assert "shared" not in texts


def test_a_notebook_shows_a_huge_graph_as_text():
    net = sym.var("x")
    for _ in range(1000):
        net = net + 1
    assert net._repr_svg_() is None


def test_graphviz_gets_names_as_text_and_shapes_on_the_edges():
    pytest.importorskip("graphviz")
    source = mx.viz.plot_network(network(AWKWARD), shape={"data": (8, 4)}).source
    assert r'label="<b>\"a\":\\N & \\\nFullyConnected 4"' in source
    assert "[label=4]" in source
    assert "shared" not in source
    assert "shared" in mx.viz.plot_network(network(), hide_weights=False).source
