"""What users put into a trace themselves."""

from __future__ import annotations

from typing import Any

from jax.profiler import TraceAnnotation


def span(section: str, name: str, **notes: Any) -> TraceAnnotation:
    """A stretch of the trace, which `dumps` lists under `section`."""
    return TraceAnnotation(name, section=section, **notes)


class Domain:
    """A group of tasks, frames, counters and markers."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __str__(self) -> str:
        return self.name

    def new_task(self, name: str) -> Task:
        return Task(self, name)

    def new_frame(self, name: str) -> Frame:
        return Frame(self, name)

    def new_counter(self, name: str, value: int | None = None) -> Counter:
        return Counter(self, name, value)

    def new_marker(self, name: str) -> Marker:
        return Marker(self, name)


class _Named:
    def __init__(self, domain: Domain, name: str) -> None:
        self.domain, self.name = domain, name

    def __str__(self) -> str:
        return self.name

    def _note(self, **notes: Any) -> None:
        with span(self.domain.name, self.name, **notes):
            pass


class Task(_Named):
    """The time from `start` to `stop`. Operators return before they have run: wait for them before `stop`."""

    _open: TraceAnnotation | None = None

    def start(self) -> None:
        self._open = span(self.domain.name, self.name)
        self._open.__enter__()

    def stop(self) -> None:
        if self._open is not None:
            self._open.__exit__(None, None, None)
            self._open = None


class Frame(Task):
    """A task that repeats, such as one batch."""


class Event(Task):
    """A task that belongs to no domain."""

    def __init__(self, name: str) -> None:
        super().__init__(Domain("events"), name)


class Counter(_Named):
    """A number whose every change is noted in the trace."""

    def __init__(self, domain: Domain, name: str, value: int | None = None) -> None:
        super().__init__(domain, name)
        self.value = 0
        if value is not None:
            self.set_value(value)

    def set_value(self, value: int) -> None:
        self.value = int(value)
        self._note(value=self.value)

    def increment(self, delta: int = 1) -> None:
        self.set_value(self.value + delta)

    def decrement(self, delta: int = 1) -> None:
        self.set_value(self.value - delta)

    def __iadd__(self, delta: int) -> Counter:
        self.increment(delta)
        return self

    def __isub__(self, delta: int) -> Counter:
        self.decrement(delta)
        return self


class Marker(_Named):
    """An instant."""

    def mark(self, scope: str = "process") -> None:
        self._note(scope=scope)
