"""Seeding, and the samplers of `nd.random`."""

from jmx.engine.keys import seed as seed
from jmx.engine.keys import using as using
from jmx.ndarray.random import exponential as exponential
from jmx.ndarray.random import gamma as gamma
from jmx.ndarray.random import generalized_negative_binomial as generalized_negative_binomial
from jmx.ndarray.random import multinomial as multinomial
from jmx.ndarray.random import negative_binomial as negative_binomial
from jmx.ndarray.random import normal as normal
from jmx.ndarray.random import poisson as poisson
from jmx.ndarray.random import randint as randint
from jmx.ndarray.random import randn as randn
from jmx.ndarray.random import shuffle as shuffle
from jmx.ndarray.random import uniform as uniform
