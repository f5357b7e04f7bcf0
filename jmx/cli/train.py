"""``jmx train [CONFIG] [--set key=value] [--out DIR]``."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from jmx.cli.recipes import config as configs
from jmx.cli.recipes.runs import Run
from jmx.cli.recipes.supervisor import Interrupted, train


def main(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> int:
    parser.add_argument(
        "config",
        nargs="?",
        default=configs.SHIPPED / "mlp.toml",
        help=f"a TOML file, or one that comes with jmx: {', '.join(configs.shipped_names())} (default: mlp)",
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change a setting, such as epochs=5 or optimizer.learning_rate=0.01; may be repeated",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="the run's folder (default: runs/CONFIG)")
    options = parser.parse_args(arguments)

    path = configs.locate(options.config)
    # Where the modules that a config names are looked for.
    sys.path[:0] = [str(Path.cwd()), str(path.resolve().parent)]
    config = configs.load(path, options.set)
    run = Run(config, path, options.out)
    try:
        train(config, run)
    except Interrupted as stop:
        print(f"jmx train: stopped and saved; the same command resumes {run.folder}", file=sys.stderr)
        return 128 + stop.signal_number
    return 0
