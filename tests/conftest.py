import contextlib
import os

import pytest

# Real devices, so that the tests reach the code that crosses between them.
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "4")
# Counts of compiles must not depend on earlier runs.
os.environ["JMX_CACHE_MB"] = "0"
# Workers share one GPU.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def pytest_addoption(parser):
    parser.addoption("--ctx", default="cpu", help="the default context of the tests, such as gpu")


def pytest_configure(config):
    ctx = config.getoption("--ctx")
    if ctx == "cpu":
        os.environ["JAX_PLATFORMS"] = "cpu"
    else:  # Convolutions would take TF32, and miss the recorded values.
        os.environ["JAX_DEFAULT_MATMUL_PRECISION"] = "highest"

    from jmx import context

    context.set_default_context(context.Context.parse(ctx))


@pytest.fixture(autouse=True)
def placed(request):
    import jax

    import jmx

    with contextlib.ExitStack() as scopes:
        if request.node.get_closest_marker("cpu") and not jmx.current_context().is_cpu:
            scopes.enter_context(jax.default_device(scopes.enter_context(jmx.cpu()).device))
        yield


@pytest.fixture(autouse=True)
def seeded():
    import numpy as np

    import jmx

    np.random.seed(0)
    jmx.random.seed(0)


@pytest.fixture
def reference_python():
    """A Python that has MXNet 1.9.1."""
    return os.environ.get("JMX_REFERENCE_PYTHON") or pytest.skip("JMX_REFERENCE_PYTHON is not set")
