"""Record what MXNet 1.9.1 gives for the sample calls. Run it with a Python that has MXNet:

python tests/ops/record.py [FAMILY ...]
"""

import json
import multiprocessing
import pathlib
import sys
from concurrent import futures

import mxnet as mx
import numpy as np

sys.path[0] = str(pathlib.Path(__file__).parents[1])

from ops.cases import FAMILIES, HERE, cases_of  # noqa: E402


def encode(array):
    """The dtype, the shape and the values, each with the fewest digits that keep it."""
    flat = [float(str(x)) for x in array.ravel()] if array.dtype.kind == "f" else array.ravel().tolist()
    return [array.dtype.name, array.shape, flat]


def record(family, position):
    case = cases_of(family)[position]
    mx.random.seed(0)
    arrays = case.arrays()
    inputs = [mx.nd.array(array, dtype=array.dtype) for array in arrays]
    variables = case.variables() if case.recorded_gradient else []
    for i in variables:
        inputs[i].attach_grad()
    with mx.autograd.record(case.train) if variables else mx.autograd.pause(case.train):
        outputs = case.call(mx.nd, inputs)
    result = {"outputs": [encode(output.asnumpy()) for output in outputs]}
    heads = {i: out for i, out in enumerate(outputs) if np.dtype(out.dtype).kind == "f"}
    if variables and heads:
        seeds = [mx.nd.array(case.head(i, out.shape), dtype=out.dtype) for i, out in heads.items()]
        mx.autograd.backward(list(heads.values()), seeds, train_mode=case.train)
        result["gradients"] = [encode(inputs[i].grad.asnumpy()) for i in variables]
    after = [each.asnumpy() for each in inputs]
    changed = [i for i, array in enumerate(arrays) if after[i].tobytes() != array.tobytes()]
    return {**result, "updates": {i: encode(after[i]) for i in changed}} if changed else result


def main(families):
    for family in families:
        lines = []
        for position, case in enumerate(cases_of(family)):
            if not case.recorded:
                continue
            try:
                # Some calls corrupt MXNet's heap, so each gets a process of its own.
                with futures.ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
                    result = pool.submit(record, family, position).result()
                lines.append(f"{json.dumps(str(case))}: {json.dumps(result, separators=(',', ':'))}")
            except Exception as error:
                print(f"MXNet refuses {case}: {str(error).strip().splitlines()[-1]}")
        (HERE / "recorded" / f"{family}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(sys.argv[1:] or FAMILIES)
