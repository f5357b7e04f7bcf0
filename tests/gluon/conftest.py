import pytest

from jmx.gluon import nn


@pytest.fixture
def make_net():
    """Makes a small network with deferred shapes, running statistics and draws."""

    def make(dropout=0.0, initialize=True):
        net = nn.HybridSequential()
        with net.name_scope():
            net.add(nn.Dense(4, "tanh"), nn.BatchNorm(), nn.Dropout(dropout), nn.Dense(2))
        if initialize:
            net.initialize("xavier")
        return net

    return make
