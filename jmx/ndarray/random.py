"""Random arrays: `nd.random`, whose samplers `jmx.random` also offers."""

from jmx.ndarray.sampling import nd_samplers as _samplers

globals().update(_samplers.public())
