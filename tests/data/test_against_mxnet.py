import numpy as np
import pytest
from data.programs import PROGRAMS, RECORDED, as_numpy

import jmx


@pytest.mark.parametrize("name", PROGRAMS)
def test_files_pixels_and_batches_are_those_of_mxnet(name):
    function, tolerance = PROGRAMS[name]
    with np.load(RECORDED) as recorded:
        expected = [recorded[key] for key in recorded if key.startswith(f"{name}.")]
    for number, (got, wanted) in enumerate(zip(as_numpy(function(jmx)), expected, strict=True)):
        np.testing.assert_allclose(
            got * 1.0, wanted * 1.0, 0, tolerance, err_msg=f"result {number}", strict=True
        )
        assert got.dtype == wanted.dtype
