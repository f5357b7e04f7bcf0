"""Another name for `sym.contrib`."""

import sys

from jmx.symbol import contrib

sys.modules[__name__] = contrib
