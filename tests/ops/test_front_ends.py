"""Each sample call gives the same through `nd`, a Symbol that went through JSON, and a hybridized block."""

import pytest
from ops import sweep
from ops.cases import cases_of

import jmx as mx
from jmx import autograd, gluon, nd, sym


def arrays_of(case):
    return [nd.array(array, dtype=array.dtype) for array in case.arrays()]


def on_arrays(cases, train):
    with autograd.pause(train):
        return [output for case in cases for output in case.call(nd, arrays_of(case))]


def on_symbols(cases, train):
    outputs, arrays = [], {}
    for number, case in enumerate(cases):
        named = {f"case{number}_{i}": array for i, array in enumerate(arrays_of(case))}
        outputs += case.call(sym, [sym.var(name) for name in named])
        arrays |= named
    graph = sym.load_json(sym.Group(outputs).tojson(remove_amp_cast=False))
    arguments = [arrays[name] for name in graph.list_arguments()]
    states = [arrays[name] for name in graph.list_auxiliary_states()]
    return graph.bind(mx.cpu(), arguments, grad_req="null", aux_states=states).forward(train)


def hybridized(cases, train):
    class Calls(gluon.HybridBlock):
        def hybrid_forward(self, F, unused, *inputs):
            return [output for case, given in zip(cases, inputs) for output in case.call(F, given)]

    block = Calls()
    block.hybridize()
    with autograd.pause(train):
        return block(nd.ones(1), *map(arrays_of, cases))


@sweep.each_family
@pytest.mark.parametrize(
    "front_end",
    [
        on_arrays,
        pytest.param(on_symbols, marks=pytest.mark.slow),
        pytest.param(hybridized, marks=pytest.mark.slow),
    ],
)
def test_every_front_end_gives_what_the_operator_gives(family, front_end):
    def check(case):
        expected = sweep.on_xla(family, case)["outputs"]
        actual = [outputs.pop(0).asnumpy() for _ in expected]
        if sweep.is_random(case):
            sweep.assert_same_type(actual, expected)
        else:
            sweep.assert_same(actual, expected, case.tolerance)

    for train in {case.train for case in cases_of(family)}:
        cases = [case for case in cases_of(family) if case.train == train]
        outputs = list(front_end(cases, train))
        sweep.check_each(cases, check)
        assert not outputs
