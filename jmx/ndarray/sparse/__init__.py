"""Sparse arrays: `CSRNDArray` and `RowSparseNDArray`. Every operator takes them; see docs/sparse.md."""

from jmx.ndarray import functions as _written
from jmx.ndarray.handle import Handle as _Handle
from jmx.ndarray.operators import functions as _functions
from jmx.ndarray.sparse.arrays import BaseSparseNDArray as BaseSparseNDArray
from jmx.ndarray.sparse.arrays import CSRNDArray as CSRNDArray
from jmx.ndarray.sparse.arrays import RowSparseNDArray as RowSparseNDArray
from jmx.ndarray.sparse.arrays import from_stored as _from_stored
from jmx.ndarray.sparse.creation import array as array
from jmx.ndarray.sparse.creation import csr_matrix as csr_matrix
from jmx.ndarray.sparse.creation import empty as empty
from jmx.ndarray.sparse.creation import row_sparse_array as row_sparse_array
from jmx.ndarray.sparse.creation import zeros as zeros
from jmx.ndarray.sparse.invocation import invoke_sparse as _invoke_sparse

globals().update(_functions("") | _functions("sparse"))
globals().update({_name: getattr(_written, _name) for _name in ("add", "subtract", "multiply", "divide")})
_Handle._from_stored = staticmethod(_from_stored)
_Handle._invoke_sparse = staticmethod(_invoke_sparse)
