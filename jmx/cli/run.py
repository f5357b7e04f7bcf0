"""``jmx run script.py ARGS``: Python, with ``import mxnet`` giving jmx."""

from __future__ import annotations

import argparse
import itertools
import os
import runpy
import sys
import traceback
from collections.abc import Sequence

from jmx import compat


def main(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> int:
    parser.usage = "jmx run [-m] SCRIPT [ARGS ...]"
    parser.add_argument("-m", dest="as_module", action="store_true", help="SCRIPT is a module's name")
    parser.add_argument("script", metavar="SCRIPT", help="what follows it is the script's own")
    own = 1 + len(list(itertools.takewhile(lambda word: word.startswith("-"), arguments)))
    options = parser.parse_args(arguments[:own])
    if not options.as_module and not os.path.exists(options.script):
        parser.error(f"{options.script} does not exist")

    compat.install_as_mxnet()
    compat.restore_numpy_aliases()
    sys.path.insert(0, os.path.join(os.path.dirname(__file__), "alias"))
    sys.argv = [options.script, *arguments[own:]]
    sys.path.insert(
        0, os.getcwd() if options.as_module else os.path.dirname(os.path.realpath(options.script))
    )
    try:
        if options.as_module:
            runpy.run_module(options.script, run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(options.script, run_name="__main__")
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        return 1
    return 0
