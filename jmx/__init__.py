"""MXNet's programming model, rebuilt on JAX."""
