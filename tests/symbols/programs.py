"""Graphs that build on jmx and on MXNet alike. Each gives a Symbol and the shapes of its data."""

import zlib

import numpy as np


def convnet(mx):
    with mx.AttrScope(ctx_group="front", __mood__="calm"):
        net = mx.sym.Convolution(mx.sym.var("data"), kernel=(3, 3), num_filter=2, pad=[1, 1], lr_mult=0.5)
        net = mx.sym.LeakyReLU(mx.sym.BatchNorm(net, fix_gamma=False), act_type="prelu")
    with mx.name.Prefix("top_"):
        net = mx.sym.Pooling(net, kernel=(2, 2), stride=(2, 2), pool_type="avg").flatten()
        weight = mx.sym.var("weight", shape=(3, 0), wd_mult=0, dtype="float32", init=mx.init.Constant(2))
        net = mx.sym.FullyConnected(net, weight, num_hidden=3, name="fc")
    return mx.sym.SoftmaxOutput(net, name="softmax"), {"data": (2, 1, 4, 4)}


def arithmetic(mx):
    a, b = mx.sym.var("a"), mx.sym.var("b")
    left, right = mx.sym.split(abs(a) + 1, 2, axis=1)
    values = [a - b, 2 - a, -a * b / 3, 1 / left, left**2, 2**right, mx.sym.maximum(a, 0.1) * (a > b)]
    joined = mx.sym.concat(*values, mx.sym.zeros((0, 2)), dim=1)
    return mx.sym.Group([joined.slice(begin=(None, 1), end=(None, -1)), right]), {"a": (3, 4)}


def scan(mx):
    gain, bias = mx.sym.var("gain") * 2, mx.sym.var("bias")

    def step(rows, states):
        hidden = mx.sym.FullyConnected(rows[0], num_hidden=3, name="fc") + states[0] * gain
        return [hidden.tanh(), rows[1]], [(hidden * bias).sin(), states[1]]

    data, start = [mx.sym.var("x"), mx.sym.var("y")], [mx.sym.var("h"), mx.sym.var("c")]
    outputs, states = mx.sym.contrib.foreach(step, data, start)
    return mx.sym.Group(outputs + states), {"x": (4, 2, 5), "y": (4, 2), "c": (2,), "h": (2, 3)}


def loop(mx):
    rate = mx.sym.var("rate").sigmoid()
    output, (_, total) = mx.sym.contrib.while_loop(
        lambda count, total: count < 3,
        lambda count, total: (total * rate, [count + 1, total * rate + 1]),
        [mx.sym.var("count") * 0, mx.sym.var("start")],
        max_iterations=5,
    )
    return mx.sym.Group([output.slice_axis(axis=0, begin=0, end=3), total]), {
        "count": (1,),
        "start": (2,),
        "rate": (2,),
    }


def nested(mx):
    weight = mx.sym.var("weight")

    def step(row, state):
        return row * weight - state, state + row

    def outer_step(rows, state):
        return mx.sym.contrib.foreach(step, rows, state * weight)

    output, state = mx.sym.contrib.foreach(outer_step, mx.sym.var("x"), mx.sym.var("s"))
    return mx.sym.Group([output, state]), {"x": (2, 3, 2), "s": (2,), "weight": (2,)}


def branches(mx):
    a, b = mx.sym.var("a"), mx.sym.var("b")
    chosen = [mx.sym.contrib.cond(test, lambda: a * b, lambda: a - b) for test in (a.sum() > 0, a.sum() <= 0)]
    return mx.sym.Group(chosen), {"a": (2,), "b": (2,)}


PROGRAMS = {each.__name__: each for each in (convnet, arithmetic, scan, loop, nested, branches)}
#: MXNet's files of these are the same as jmx's, node for node.
WITHOUT_SUBGRAPHS = ("convnet", "arithmetic")


def build(mx, name):
    with mx.name.NameManager():
        return PROGRAMS[name](mx)


def noise(name, shape):
    return np.random.RandomState(zlib.crc32(name.encode())).uniform(-1, 1, shape).astype("float32")


def results(mx, symbol, shapes):
    """The outputs and the gradients of a training pass on fixed inputs, by name."""
    argument_shapes, _, aux_shapes = symbol.infer_shape_partial(**shapes)
    arguments = [
        mx.nd.ones(shape) if name.endswith("label") else mx.nd.array(noise(name, shape))
        for name, shape in zip(symbol.list_arguments(), argument_shapes)
    ]
    gradients, aux = [each * 0 for each in arguments], [mx.nd.ones(shape) for shape in aux_shapes]
    executor = symbol.bind(mx.current_context(), arguments, gradients, aux_states=aux)
    outputs = executor.forward(is_train=True)
    executor.backward([mx.nd.array(noise(f"head{i}", each.shape)) for i, each in enumerate(outputs)])
    found = {f"output{i}": each for i, each in enumerate(outputs)} | executor.grad_dict
    found.pop("leakyrelu0_gamma", None)  # MXNet's executor gets it wrong, by its own finite differences.
    return {name: each.asnumpy().tolist() for name, each in found.items()}


def description(symbol, shapes):
    return {
        "arguments": symbol.list_arguments(),
        "aux": symbol.list_auxiliary_states(),
        "outputs": symbol.list_outputs(),
        "internals": symbol.get_internals().list_outputs(),
        "attrs": symbol.attr_dict(),
        "shapes": [list(map(list, group)) for group in symbol.infer_shape(**shapes)],
    }
