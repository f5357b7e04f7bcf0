"""Another name for `nd.contrib`."""

import sys

from jmx.ndarray import contrib

sys.modules[__name__] = contrib
