"""Well-known networks, with the names under which MXNet published their weights."""

from jmx.gluon.model_zoo import model_store, vision

__all__ = ["model_store", "vision"]
