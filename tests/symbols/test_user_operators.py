import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jmx as mx
from jmx import autograd, gluon, nd, sym


class Power(mx.operator.CustomOp):
    """Reads values, calls `nd`, counts its calls in an auxiliary state, and saves an array on itself."""

    def __init__(self, exponent):
        self.exponent = exponent

    def forward(self, is_train, req, in_data, out_data, aux):
        self.slope = self.exponent * in_data[0] ** (self.exponent - 1)
        self.assign(out_data[0], req[0], in_data[0].asnumpy() ** self.exponent)
        for count in aux:
            count += 1

    def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
        self.assign(in_grad[0], req[0], out_grad[0] * self.slope)


@mx.operator.register("power")
class PowerProp(mx.operator.CustomOpProp):
    made = 0

    def __init__(self, exponent="2", counted="False"):
        super().__init__()
        self.exponent, self.aux = int(exponent), ["calls"] * (counted == "True")

    def list_auxiliary_states(self):
        return self.aux

    def infer_shape(self, in_shape):
        return in_shape, in_shape, [(1,)] * len(self.aux)

    def create_operator(self, ctx, in_shapes, in_dtypes):
        PowerProp.made += 1
        return Power(self.exponent)


def power(x, *, exponent=2):
    return x**exponent * jnp.ones(1)


jax_power = mx.operator.from_jax(power, "jax_power")
each_kind = pytest.mark.parametrize("op_type", ["power", "jax_power"])


def listed(array):
    return array.asnumpy().tolist()


@each_kind
@pytest.mark.parametrize("hybridize", [False, True])
def test_an_operator_works_between_others_with_its_gradient(op_type, hybridize):
    block = gluon.nn.HybridLambda(lambda F, x: F.Custom(x + 1, exponent=3, op_type=op_type) * 2)
    block.hybridize(hybridize)
    x = nd.array([1, 2])
    x.attach_grad()
    with autograd.record():
        y = block(x) + block(x * 0)
    y.backward()
    assert (y.dtype, listed(y), listed(x.grad)) == (np.float32, [18, 56], [24, 54])


@each_kind
def test_an_operator_works_under_jit_grad_and_vmap(op_type):
    graph = sym.load_json((sym.Custom(sym.var("x"), exponent=3, op_type=op_type) * 2).tojson()).graph
    slopes = jax.jit(jax.vmap(jax.grad(lambda x: graph.pure([x])[0][0].sum())))
    assert slopes(jnp.array([[1.0], [2.0]])).tolist() == [[6], [24]]
    assert jax.jit(lambda x: nd.Custom(x, op_type=op_type).to_jax())(jnp.array([3.0])).tolist() == [9]


def test_an_executor_keeps_its_own_instance_and_auxiliary_states():
    net = sym.Custom(sym.var("x"), op_type="power", counted=True, name="p")
    assert net.list_auxiliary_states() == ["p_calls"]
    before, executors = PowerProp.made, [net.simple_bind(mx.current_context(), x=(2,)) for _ in range(2)]
    for executor in executors * 3:
        executor.forward()
        executor.backward(nd.ones(2))
    assert PowerProp.made == before + 2
    assert [each.aux_dict["p_calls"].asscalar() for each in executors] == [3, 3]


def test_each_step_of_a_loop_keeps_what_its_operator_saved():
    net, _ = sym.contrib.foreach(lambda row, _: (sym.Custom(row, op_type="power"), []), sym.var("x"), [])
    x = nd.array([[1], [2], [3]])
    executor = net.bind(mx.current_context(), [x], [nd.zeros((3, 1))])
    assert listed(executor.forward(is_train=True)[0]) == [[1], [4], [9]]
    executor.backward()
    lowered = jax.jit(jax.grad(lambda x: net.graph.pure([x])[0][0].sum()))(x.to_jax())
    assert listed(executor.grad_dict["x"]) == lowered.tolist() == [[2], [4], [6]]


def test_an_error_in_the_users_code_names_the_node_and_keeps_its_traceback():
    with pytest.raises(mx.MXNetError, match=r"'p'.*power: forward raised ValueError") as caught:
        sym.Custom(sym.var("x"), exponent=-1, op_type="power", name="p").eval(x=nd.array([1], dtype="int32"))
    assert isinstance(caught.value.__cause__, ValueError)
    with pytest.raises(mx.MXNetError, match="registered as 'absent'"):
        nd.Custom(nd.ones(1), op_type="absent")


def test_a_jax_function_joins_the_program_and_gives_its_own_types():
    split = mx.operator.from_jax(lambda x, scale: (x[:1] * scale, x.argmax()), outputs=2)
    net = split(sym.var("x"), scale=2.5)
    assert not net.graph.is_split
    assert [(each.shape, each.dtype) for each in net.simple_bind(mx.current_context(), x=(3,)).outputs] == [
        ((1,), np.float32),
        ((), np.int32),
    ]
    assert [listed(each) for each in split(nd.array([2, 7, 1]), scale=2.5)] == [[5], 1]


def test_a_jax_function_gets_a_new_key_and_the_mode():
    noisy = mx.operator.from_jax(lambda x, *, key, train: x + train * jax.random.normal(key, x.shape))
    with autograd.train_mode():
        assert listed(noisy(nd.zeros(2))) != listed(noisy(nd.zeros(2)))
    assert listed(noisy(nd.zeros(2))) == [0, 0]


@pytest.mark.parametrize("base", [mx.operator.NumpyOp, mx.operator.NDArrayOp])
def test_the_legacy_classes_make_loss_layers(base):
    class Residual(base):
        def list_arguments(self):
            return ["data", "label"]

        def infer_shape(self, in_shape):
            return [in_shape[0]] * 2, [in_shape[0]]

        def backward(self, out_grad, in_data, out_data, in_grad):
            in_grad[0][:] = out_data[0] - in_data[1]

    executor = Residual(need_top_grad=False)(data=sym.var("x"), name="loss").simple_bind(
        mx.current_context(), x=(2,)
    )
    executor.forward(is_train=True, x=nd.array([5, 7]), loss_label=nd.ones(2))
    executor.backward()
    assert listed(executor.grad_dict["x"]) == [4, 6]


def test_every_built_in_operator_lists_its_arguments():
    found = {
        name: mx.operator.get_operator_arguments(name) for name in mx.operator.get_all_registered_operators()
    }
    assert found["Concat"] == (2, ["data", "dim"], ["NDArray-or-Symbol[]", "int, optional, default=1"])
