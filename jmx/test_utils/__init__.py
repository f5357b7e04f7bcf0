"""The helpers that MXNet's users call in their own tests and examples."""

from jmx.test_utils import comparisons, fixtures, symbols
from jmx.test_utils.comparisons import *  # noqa: F403
from jmx.test_utils.fixtures import *  # noqa: F403
from jmx.test_utils.symbols import *  # noqa: F403

__all__ = [*comparisons.__all__, *fixtures.__all__, *symbols.__all__]
