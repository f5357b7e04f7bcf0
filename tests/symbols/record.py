"""Run with MXNet 1.9.1. Rewrites recorded.json or, given a folder of jmx's files, prints their results."""

import json
import os
import sys
from pathlib import Path

os.environ["MXNET_ENGINE_TYPE"] = "NaiveEngine"  # Its threaded engine has a race in `foreach`.
os.environ["MXNET_SUBGRAPH_BACKEND"] = "NONE"

import mxnet as mx
import programs

lines = []
for name in programs.PROGRAMS:
    symbol, shapes = programs.build(mx, name)
    if len(sys.argv) > 1:
        entry = programs.results(mx, mx.sym.load(f"{sys.argv[1]}/{name}.json"), shapes)
    else:
        entry = {"file": json.loads(symbol.tojson()), "results": programs.results(mx, symbol, shapes)}
        if name in programs.WITHOUT_SUBGRAPHS:
            entry["description"] = programs.description(symbol, shapes)
    lines.append(f'"{name}": {json.dumps(entry, sort_keys=True)}')
text = "{\n" + ",\n".join(lines) + "\n}\n"
if len(sys.argv) > 1:
    print(text)
else:
    Path(__file__).with_name("recorded.json").write_text(text)
