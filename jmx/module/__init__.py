"""Training and prediction with Symbols. See docs/module.md."""

from jmx.module.base_module import BaseModule
from jmx.module.bucketing_module import BucketingModule
from jmx.module.module import Module
from jmx.module.python_module import PythonLossModule, PythonModule
from jmx.module.sequential_module import SequentialModule

__all__ = ["BaseModule", "BucketingModule", "Module", "PythonLossModule", "PythonModule", "SequentialModule"]
