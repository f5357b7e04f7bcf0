import json
import random

import pytest
from symbols import programs

import jmx as mx
from jmx import nd, sym


def node(op, name, *inputs, **fields):
    return {"op": op, "name": name, "inputs": [[each, 0] for each in inputs], **fields}


def file_of(*nodes, **fields):
    return json.dumps({"nodes": nodes, "arg_nodes": [], "heads": [[len(nodes) - 1, 0]], **fields})


X = node("null", "x")


def test_a_file_of_version_0_8_gets_its_auxiliary_states_and_todays_names():
    symbol = sym.load_json(
        file_of(
            node("null", "x", param={}, backward_source_id=-1, attr={"ctx_group": "a"}),
            node("null", "bn_gamma"),
            node("null", "bn_beta"),
            node("BatchNorm", "bn", 0, 1, 2, param={"eps": "0.001"}, attr={"gamma_lr_mult": "0.5"}),
            node("_RDivScalar", "inverse", 3, param={"scalar": "2"}),
            node("Reshape", "flat", 4, param={"shape": "(-1L,)"}),
        )
    )
    assert symbol.list_auxiliary_states() == ["bn_moving_mean", "bn_moving_var"]
    assert symbol.attr_dict()["bn_gamma"]["__lr_mult__"] == "0.5"
    assert symbol.attr_dict()["x"]["__ctx_group__"] == "a"
    assert symbol.infer_shape(x=(2, 3))[1] == [(6,)]


@pytest.mark.parametrize(("version", "expected"), [(904, [3]), (905, [1, 1])])
def test_argmax_over_axis_minus_one_once_meant_over_everything(version, expected):
    text = file_of(X, node("argmax", "a", 0, attr={"axis": "-1"}), attrs={"mxnet_version": ["int", version]})
    assert sym.load_json(text).eval(x=nd.array([[1, 2], [3, 4]]))[0].asnumpy().tolist() == expected


@pytest.mark.parametrize("encode", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_file_keeps_any_name_however_an_editor_saved_it(tmp_path, encode):
    symbol = sym.relu(sym.var('größe "1"\\\n'))
    (tmp_path / "net.json").write_bytes(encode(symbol.tojson()))
    assert sym.load(tmp_path / "net.json").tojson() == symbol.tojson()


def test_casts_for_mixed_precision_are_saved_only_on_request():
    net = sym.amp_cast(sym.var("x"), dtype="float16").relu()
    assert ["amp_cast" in net.tojson(remove) for remove in (True, False)] == [False, True]


def nested_loops(depth):
    graph = json.loads(file_of(X))
    for _ in range(depth):
        graph = json.loads(file_of(X, node("_foreach", "loop", 0, subgraphs=[graph])))
    return json.dumps(graph)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (file_of(X, node("relu", "a", 0))[:-9], "cut short"),
        ("", "not JSON"),
        ("[" * 100_000, "nests too deeply"),
        ("[1, 2]", "must be a JSON object"),
        (file_of(X, node("relu", "a", 2), node("relu", "b", 1)), "'a' refers to node 2.*cycle"),
        (file_of(X, heads=[[7, 0]]), "refers to node 7"),
        (file_of(X, heads=[[0, 1]]), "'x' has no output 1"),
        (file_of(X, node("Unheard", "a", 0)), "'a'.*no operator 'Unheard'"),
        (file_of(X, node("dot", "a", 0)), "'a'.*2 inputs here, not 1"),
        (file_of(X, node("SliceChannel", "a", 0, attrs={"num_outputs": "1e12"})), "past the limit"),
        (file_of(X, node("Reshape", "a", 0, attrs={"shape": "print(1)"})), "'a'.*cannot use shape"),
        (file_of(X, node("Custom", "a", 0, attrs={"op_type": "absent"})), "registered as 'absent'"),
        (nested_loops(1), "'loop'.*in_data_locs"),
        (nested_loops(40), "nest more than 32"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_is_refused_with_its_name_and_the_cause(tmp_path, text, cause):
    (tmp_path / "net.json").write_text(text)
    with pytest.raises(mx.MXNetError, match=rf"net\.json.*{cause}"):
        sym.load(tmp_path / "net.json")


def places(value):
    """Each container in a JSON value, with each of its keys."""
    for key in (
        list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    ):
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("name", programs.PROGRAMS)
@pytest.mark.filterwarnings("ignore:Cannot decide")
def test_a_damaged_file_loads_or_is_refused_cleanly(name):
    symbol, shapes = programs.build(mx, name)
    generator, refused = random.Random(name), 0
    junk = [
        None,
        -1,
        0,
        1,
        3,
        10**12,
        1.5,
        "",
        "0",
        "2",
        "-1",
        "[0, 0]",
        "[9]",
        "nan",
        "null",
        "relu",
        [],
        {},
        [[0]],
    ]
    for _ in range(300):
        document = json.loads(symbol.tojson())
        owner, key = generator.choice(list(places(document)))
        if generator.random() < 0.2:
            del owner[key]
        else:
            owner[key] = generator.choice(junk)
        try:
            loaded = sym.load_json(json.dumps(document))
            assert sym.load_json(loaded.tojson()).list_inputs() == loaded.list_inputs()
            loaded.infer_shape(**shapes)
        except mx.MXNetError:
            refused += 1
    assert 100 < refused < 300
