import jmx as mx
from jmx import sym


def test_a_monitor_names_inputs_as_mxnet_does():
    net = sym.softmax(sym.Activation(sym.var("x"), act_type="relu", name="a"), name="s")
    executor, names = net.simple_bind(mx.current_context(), x=(1, 2)), []
    executor.set_monitor_callback(lambda name, _: names.append(name), monitor_all=True)
    executor.forward()
    assert names == ["x", "a_input0", "a_output", "s_data", "s_output"]
