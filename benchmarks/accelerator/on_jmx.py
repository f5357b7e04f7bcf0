"""The models as an MXNet user writes them: hybridized Gluon blocks, a Trainer, and `amp` for bfloat16."""

import sizes

import jmx as mx
from jmx.contrib import amp
from jmx.gluon import nn


class Layer(nn.HybridBlock):
    def __init__(self, size):
        super().__init__()
        width, self.heads, self.scale = size.width, size.heads, (size.width / size.heads) ** -0.5
        self.qkv, self.mix = nn.Dense(3 * width, flatten=False), nn.Dense(width, flatten=False)
        self.up, self.down = nn.Dense(4 * width, flatten=False), nn.Dense(width, flatten=False)
        self.first, self.second, self.gelu = nn.LayerNorm(), nn.LayerNorm(), nn.GELU()

    def hybrid_forward(self, F, x, mask):
        qkv = self.qkv(self.first(x)).reshape((0, 0, self.heads, -1)).transpose((0, 2, 1, 3))
        q, k, v = F.split(qkv.reshape((-3, 0, 0)), 3, axis=-1)
        scores = F.broadcast_add(F.batch_dot(q, k, transpose_b=True) * self.scale, mask)
        mixed = F.batch_dot(F.softmax(scores), v).reshape((-4, -1, self.heads, 0, 0))
        x = x + self.mix(mixed.transpose((0, 2, 1, 3)).reshape((0, 0, -1)))
        return x + self.down(self.gelu(self.up(self.second(x))))


class LanguageModel(nn.HybridBlock):
    def __init__(self, size):
        super().__init__()
        self.length = size.length
        self.words, self.places = nn.Embedding(size.words, size.width), nn.Embedding(size.length, size.width)
        self.layers = nn.HybridSequential()
        self.layers.add(*[Layer(size) for _ in range(size.depth)])
        self.last, self.out = nn.LayerNorm(), nn.Dense(size.words, flatten=False)

    def hybrid_forward(self, F, text):
        places = F.arange(self.length)
        mask = F.broadcast_lesser(places.reshape((1, -1, 1)), places.reshape((1, 1, -1))) * -1e9
        x = F.broadcast_add(self.words(text), self.places(places).expand_dims(0))
        for layer in self.layers:
            x = layer(x, mask)
        return self.out(self.last(x))


def resnet(size):
    net = mx.gluon.model_zoo.vision.resnet50_v1(classes=size.classes)
    return net, "sgd", {"learning_rate": sizes.MOMENTUM_RATE, "momentum": 0.9}


def transformer(size):
    return LanguageModel(size), "adam", {"learning_rate": sizes.ADAM_RATE}


def training(model, size, dtype):
    """A function that takes one step and gives its loss unread, and one that reads such a loss."""
    ctx = mx.gpu() if mx.context.num_gpus() else mx.cpu()
    if dtype != "float32":
        amp.init(dtype)
    net, optimizer, settings = model(size)
    x, y = (mx.nd.array(each, ctx, each.dtype) for each in size.data())
    net.initialize(mx.init.Zero(), ctx)
    net.hybridize(static_alloc=True, static_shape=True)
    net(x)
    weight = sizes.weights()
    for parameter in net.collect_params(".*weight").values():
        parameter.set_data(weight(*parameter.shape))
    trainer = mx.gluon.Trainer(net.collect_params(), optimizer, settings)
    loss_of = mx.gluon.loss.SoftmaxCrossEntropyLoss()

    def step():
        with mx.autograd.record():
            loss = loss_of(net(x), y).mean()
        loss.backward()
        trainer.step(1)
        return loss

    return step, mx.nd.NDArray.asscalar
