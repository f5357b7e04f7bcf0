"""Bytes to and from plain data. Nothing here knows of NDArray or Symbol."""
