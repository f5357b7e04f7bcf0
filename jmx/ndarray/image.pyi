# Written by tools/stubs.py; do not edit.
# fmt: off
# ruff: noqa
# mypy: allow-untyped-defs, allow-incomplete-defs
from typing import Any

from jmx.ndarray.ndarray import NDArray

