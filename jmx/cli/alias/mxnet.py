"""`jmx run` puts this folder on the path, which `multiprocessing` hands to the processes that it spawns."""

import sys

import jmx
from jmx import compat

sys.modules["mxnet"] = jmx
compat.install_as_mxnet()
compat.restore_numpy_aliases()
