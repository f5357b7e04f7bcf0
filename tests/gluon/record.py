"""Record what MXNet 1.9.1 gives for `cases.py`. Run it with a Python that has MXNet."""

import json
import pathlib

import cases
import mxnet as mx
import numpy as np


def rounded(array):
    return np.vectorize(lambda value: float(f"{value:.6g}"))(array).tolist()


blocks = {
    label: {key: rounded(array) for key, array in cases.run(mx, *each).items()}
    for label, each in cases.BLOCKS.items()
}
zoo = {
    name: cases.digests(cases.outline(mx, name))
    for name in sorted(mx.gluon.model_zoo.model_store._model_sha1)
}
for name, table in [("blocks", blocks), ("zoo", zoo)]:
    rows = ",\n".join(
        f"{json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}" for key, value in table.items()
    )
    pathlib.Path(__file__).with_name("recorded").joinpath(f"{name}.json").write_text(f"{{\n{rows}\n}}\n")
