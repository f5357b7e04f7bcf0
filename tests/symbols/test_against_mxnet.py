import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from symbols import programs

import jmx as mx

HERE = Path(__file__).parent
RECORDED = json.loads((HERE / "recorded.json").read_text())


def assert_same_results(actual, expected):
    assert actual.keys() == expected.keys()
    for name in expected:
        np.testing.assert_allclose(actual[name], expected[name], rtol=1e-4, atol=1e-5, err_msg=name)


@pytest.mark.parametrize("name", programs.PROGRAMS)
def test_a_graph_gives_mxnets_outputs_and_gradients(name):
    assert_same_results(programs.results(mx, *programs.build(mx, name)), RECORDED[name]["results"])


@pytest.mark.parametrize("name", programs.PROGRAMS)
def test_mxnets_file_loads_and_gives_the_same_on_the_first_call_and_compiled(name):
    symbol, shapes = mx.sym.load_json(json.dumps(RECORDED[name]["file"])), programs.build(mx, name)[1]
    for _ in range(2):
        assert_same_results(programs.results(mx, symbol, shapes), RECORDED[name]["results"])


@pytest.mark.parametrize("name", programs.WITHOUT_SUBGRAPHS)
def test_names_attributes_shapes_and_nodes_are_mxnets(name):
    symbol, shapes = programs.build(mx, name)
    assert programs.description(symbol, shapes) == RECORDED[name]["description"]
    written, expected = json.loads(symbol.tojson()), RECORDED[name]["file"]
    for key in ("nodes", "arg_nodes", "heads", "attrs"):
        assert written[key] == expected[key]


def test_mxnet_loads_what_jmx_saves_and_gives_the_same(reference_python, tmp_path):
    for name in programs.PROGRAMS:
        programs.build(mx, name)[0].save(tmp_path / f"{name}.json")
    done = subprocess.run([reference_python, HERE / "record.py", tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for name, results in json.loads(done.stdout).items():
        assert_same_results(results, RECORDED[name]["results"])
