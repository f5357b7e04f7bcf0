"""Write `recorded.json`: what the cells in `programs.py` give in MXNet. Run it with a Python that has 1.9.1."""

import json

import mxnet as mx
from programs import RECORDED, RUNS

lines = []
for title, (run, name) in RUNS.items():
    arrays, names = run(mx, name)
    values = [array.asnumpy().astype(float).round(6).tolist() for array in arrays]
    lines.append(f"{json.dumps(title)}: {json.dumps({'names': names, 'arrays': values})}")
RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
