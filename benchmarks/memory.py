"""Resident memory over a long training loop, and over a long run of operators that nothing reads.

python benchmarks/memory.py
"""

import os
import pathlib

from workloads import gluon_mlp

import jmx as mx


def resident_megabytes():
    return int(pathlib.Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 2**20


def watch(label, count, step):
    readings = []
    for i in range(count):
        step(i)
        if (i + 1) % (count // 10) == 0:
            readings.append(resident_megabytes())
    print(f"{count:,} {label}, MB after each tenth:", *readings)


def add_one(i):
    global total
    total = total + 1


if __name__ == "__main__":
    watch("training steps", 10_000, gluon_mlp(mx))
    total = mx.nd.zeros((100, 100))
    watch("operators with no read", 100_000, add_one)
