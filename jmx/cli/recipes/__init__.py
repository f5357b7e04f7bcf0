"""What stands behind ``jmx train``: configs, the parts that they name, and run folders."""

from jmx.cli.recipes.data import Data

__all__ = ["Data"]
