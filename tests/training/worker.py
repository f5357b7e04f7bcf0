"""What each process of `test_workers.py` runs. The first argument names a function here."""

import json
import os
import signal
import sys
import time

import jax
import numpy as np
import programs

import jmx as mx
from jmx import autograd, gluon, nd

X, Y = programs.noise(0, (8, 3)), programs.noise(1, (8, 1))


def flat(arrays):
    return np.concatenate([array.asnumpy().ravel() for array in arrays]).tolist()


def make_net(ctx, start):
    net = gluon.nn.Dense(1, in_units=3)
    net.initialize(mx.init.Constant(start), ctx)
    return net


def fit_gluon(net, trainer, batches):
    for _ in range(3):
        with autograd.record():
            losses = [(net(x) - y) ** 2 for x, y in batches]
        autograd.backward(losses)
        trainer.step(len(X))
    return flat(parameter.list_data()[-1] for parameter in net.collect_params().values())


def with_gluon(rank, count, contexts, store):
    net = make_net(contexts, 1 + rank)
    trainer = gluon.Trainer(net.collect_params(), "sgd", {"momentum": 0.9}, kvstore=store)
    parts = (gluon.utils.split_and_load(each[rank::count], contexts) for each in (X, Y))
    return fit_gluon(net, trainer, list(zip(*parts)))


def with_module(rank, count, store):
    net = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=1, name="fc")
    module = mx.mod.Module(mx.sym.LinearRegressionOutput(net, name="softmax"))
    batches = mx.io.NDArrayIter(X[rank::count], Y[rank::count], len(X) // count)
    module.fit(batches, eval_metric="mse", kvstore=store, initializer=mx.init.Constant(1 + rank), num_epoch=3)
    return flat(module.get_params()[0].values())


def with_mesh():
    net, split = make_net(mx.mesh(), 1), mx.mesh(split="data")
    shares = (np.split(each, jax.process_count())[jax.process_index()] for each in (X, Y))
    batch = [
        nd.from_jax(jax.make_array_from_process_local_data(split.sharding((8,)), each)) for each in shares
    ]
    return fit_gluon(net, gluon.Trainer(net.collect_params(), "sgd", {"momentum": 0.9}), [batch])


def train():
    ones = nd.ones(2)  # A device is in use before the store exists.
    store = mx.kv.create("dist_sync")
    rank, count = store.rank, store.num_workers
    results = {"workers": count, "gluon": with_gluon(rank, count, [mx.cpu(0), mx.cpu(1)], "dist_device_sync")}
    results |= {"module": with_module(rank, count, "dist_sync"), "mesh": with_mesh()}

    outs = [nd.zeros(2, mx.cpu(rank)) for _ in range(4)]
    store.broadcast([0, 1, 2], [ones * (5 + rank)] * 3, outs[1:])
    results["first"] = flat(outs[1:2])
    for key in range(3):
        store.pushpull(key, nd.full(2, key + rank, mx.cpu(rank)), outs[key])
        if key == rank:  # The workers read at different times.
            outs[key].wait_to_read()
    results["sums"] = flat(outs[:3])

    table = nd.zeros((4, 1), stype="row_sparse")
    store.init(3, table)
    store.pushpull(3, nd.sparse.row_sparse_array(([[1], [2]], [rank, 3]), (4, 1)), table)
    results["rows"] = flat([table.indices, table.data])

    for key, shape in [(7, 2 + rank), (8 + rank, 2)]:
        try:
            store.init(key, nd.ones(shape))
        except mx.MXNetError as error:
            results.setdefault("errors", []).append(str(error))

    store.pushpull(0, ones, outs[0])
    if rank == 0:  # Only this worker ever asks for the last sum.
        results["last"] = flat(outs[:1])
    print(json.dumps(results))


def one_leaves():
    store, out = mx.kv.create("dist_sync"), nd.ones(2)
    store.init("w", out)
    if store.rank == 1:
        if sys.argv[2] == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        return
    store.pushpull("w", out)
    out.wait_to_read()


def one_fails():
    if jax.process_index() == 1:
        raise KeyError("no such batch")
    time.sleep(600)


def save_when_stopped():
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(print("saved")))
    print("ready")
    time.sleep(600)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
