"""Every operator, once, as a pure function of arrays. Each family has a file, and importing it registers it."""

import importlib
import pkgutil

from jmx.ops.registry import OPERATORS, Environment, Operator, operator

__all__ = ["OPERATORS", "Environment", "Operator", "operator"]

for _family in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_family.name}")
