"""Arrays and the operators on them; also `jmx.nd`."""

from jmx.engine import waitall as waitall
from jmx.ndarray import _internal as _internal
from jmx.ndarray import contrib as contrib
from jmx.ndarray import creation as _creation
from jmx.ndarray import custom as _custom
from jmx.ndarray import files as _files
from jmx.ndarray import functions as _written
from jmx.ndarray import image as image
from jmx.ndarray import linalg as linalg
from jmx.ndarray import op as op
from jmx.ndarray import pytree as _pytree  # noqa: F401  (registers NDArray with JAX)
from jmx.ndarray import random as random
from jmx.ndarray import sparse as sparse
from jmx.ndarray import updates as _updates
from jmx.ndarray.ndarray import NDArray as NDArray
from jmx.ndarray.operators import functions as _functions

globals().update(_functions(""))
for _module in (_creation, _custom, _files, _updates, _written):
    globals().update({_name: getattr(_module, _name) for _name in _module.__all__})
