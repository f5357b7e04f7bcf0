"""The ``jmx`` command. Each subcommand is a module here with a ``main(parser, arguments)``."""

from __future__ import annotations

import argparse
import importlib
import signal
import sys
from collections.abc import Sequence

import jax

from jmx import cluster
from jmx.base import MXNetError
from jmx.compat import JMX_VERSION

COMMANDS = {
    "train": "train the model that a config describes; by default an MLP on handwritten digits",
    "predict": "apply the model of a finished run to images, or to rows of numbers",
    "im2rec": "pack a folder of images, or those of a .lst file, into a .rec file",
    "run": "run a script that was written for MXNet, unchanged",
    "launch": "run a script as several workers, which train together",
    "info": "print versions and devices",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, and give its exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(
        prog="jmx",
        description="MXNet's programming model, rebuilt on JAX.",
        epilog="commands:\n" + "\n".join(f"  {name:9}{summary}" for name, summary in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"jmx {JMX_VERSION}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="see jmx COMMAND --help")
    name = parser.parse_args(arguments[:1] or ["--help"]).command
    command = importlib.import_module(f"jmx.cli.{name}")
    parser = argparse.ArgumentParser(prog=f"jmx {name}", description=COMMANDS[name])
    if name == "run":  # What a script raises is the script's own, traceback and all.
        return command.main(parser, arguments[1:])
    try:
        return command.main(parser, arguments[1:]) or 0
    except (MXNetError, OSError, MemoryError) as error:
        print(f"jmx {name}: {error}", file=sys.stderr)
        if jax.distributed.is_initialized():
            cluster.leave(1)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
