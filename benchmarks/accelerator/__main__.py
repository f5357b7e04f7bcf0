"""Train ResNet-50 and a Transformer on an accelerator: with jmx, in JAX by hand, and with eager PyTorch.

    python benchmarks/accelerator                              both models, in float32 and bfloat16
    python benchmarks/accelerator resnet --dtype bfloat16 --set batch=256

Each side runs alone in a process of this Python, from the same weights, on one batch that stays on the device.
A step's time is the median of rounds of ten unread steps. `start` is the seconds from building the model to the
end of its fifth step, with the disk cache off. A row fails if the sides' first five losses differ by 2%.
"""

import argparse
import ast
import importlib
import json
import os
import pathlib
import statistics
import subprocess
import sys
import time

from sizes import MODELS

SIDES = {"jmx": "on_jmx", "JAX": "on_jax", "PyTorch": "on_torch"}
CHECKED_STEPS, STEPS_PER_ROUND = 5, 10


def measure(side, model, dtype, sizes, seconds):
    module = importlib.import_module(SIDES[side])
    start = time.perf_counter()
    step, read = module.training(getattr(module, model), MODELS[model](**sizes), dtype)
    losses = [float(read(step())) for _ in range(CHECKED_STEPS)]
    started = time.perf_counter() - start
    rounds = []
    while len(rounds) < 3 or sum(rounds) < seconds:
        start = time.perf_counter()
        for _ in range(STEPS_PER_ROUND):
            loss = step()
        read(loss)
        rounds.append(time.perf_counter() - start)
    return {"ms": statistics.median(rounds) * 1e3 / STEPS_PER_ROUND, "start": started, "losses": losses}


def in_process(*job):
    command = [sys.executable, str(pathlib.Path(__file__).parent), "--measure", json.dumps(job)]
    printed = subprocess.check_output(command, env={**os.environ, "JMX_CACHE_MB": "0"}, text=True)
    return json.loads(printed.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", nargs="?", choices=MODELS)
    parser.add_argument("--dtype", choices=["float32", "bfloat16"])
    parser.add_argument("--set", action="append", default=[], metavar="SIZE=VALUE")
    parser.add_argument("--seconds", type=float, default=2)
    options = parser.parse_args()
    sizes = {key: ast.literal_eval(value) for key, value in (pair.split("=") for pair in options.set)}
    print("| model | dtype | jmx, ms | JAX, ms | PyTorch, ms | times JAX | times PyTorch | `start`, s |")
    print("|---|---|" + "--:|" * 6)
    failed = False
    for model in [options.model] if options.model else MODELS:
        for dtype in [options.dtype] if options.dtype else ["float32", "bfloat16"]:
            ours, *others = runs = [in_process(side, model, dtype, sizes, options.seconds) for side in SIDES]
            cells = [f"{run['ms']:.1f}" for run in runs] + [f"{run['ms'] / ours['ms']:.2f}" for run in others]
            cells.append(", ".join(f"{run['start']:.0f}" for run in runs))
            if not all(
                abs(a / b - 1) < 0.02 for run in others for a, b in zip(ours["losses"], run["losses"])
            ):
                cells, failed = [f"FAILED: the losses differ: {runs}"], True
            print("|", " | ".join([model, dtype, *cells]), "|", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    print(json.dumps(measure(*json.loads(sys.argv[2])))) if sys.argv[1:2] == ["--measure"] else main()
