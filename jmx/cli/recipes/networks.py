"""The models that configs name. Each may ask for `classes`, and for the `shape` of one sample."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from jmx import gluon
from jmx.cli.recipes.options import Count, Fraction
from jmx.gluon import Block, nn


def mlp(
    classes: int,
    hidden: Sequence[Count] = (128, 64),
    activation: Literal["relu", "tanh", "sigmoid", "softrelu"] = "relu",
    dropout: Fraction = 0.0,
) -> Block:
    """Fully connected layers over the flattened sample."""
    net = nn.HybridSequential(prefix="mlp_")
    with net.name_scope():
        for units in hidden:
            net.add(nn.Dense(units, activation))
            if dropout:
                net.add(nn.Dropout(dropout))
        net.add(nn.Dense(classes))
    return net


def lstm(
    classes: int, embedding: Count = 64, hidden: Count = 256, layers: Count = 1, dropout: Fraction = 0.0
) -> Block:
    """Scores the next token at each place of a sequence."""
    net = nn.HybridSequential(prefix="language_")
    with net.name_scope():
        net.add(nn.Embedding(classes, embedding))
        net.add(gluon.rnn.LSTM(hidden, layers, layout="NTC", dropout=dropout, input_size=embedding))
        net.add(nn.Dropout(dropout), nn.Dense(classes, flatten=False))
    return net
