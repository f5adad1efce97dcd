"""How long work reports its progress and learns that it is cancelled."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass, field
from typing import TypeVar

from petgan.core.result import Result

T = TypeVar("T")


class Listener:
    """Receives progress. This one ignores it; the command line and jobs have their own."""

    def advanced(self, fraction: float, message: str) -> None:
        """Raise `Cancelled` here to stop the work."""

    def previewed(self, interim: Result) -> None:
        """An unfinished result, such as the losses so far."""


@dataclass(frozen=True)
class Progress:
    """The stretch of the whole job, from `start` to `end`, that one piece of work reports on."""

    listener: Listener = field(default_factory=Listener)
    start: float = 0.0
    end: float = 1.0

    def update(self, fraction: float, message: str) -> None:
        self.listener.advanced(self._overall(fraction), message)

    def preview(self, interim: Result) -> None:
        self.listener.previewed(interim)

    def part(self, start: float, end: float) -> Progress:
        return Progress(self.listener, self._overall(start), self._overall(end))

    def track(self, items: Iterable[T], message: str, total: int = 0) -> Iterator[T]:
        """Yield `items`, reporting each. Give `total` when they have no length."""
        total = len(items) if isinstance(items, Sized) else total
        for done, item in enumerate(items):
            self.update(done / total, f"{message} ({done + 1} of {total})")
            yield item
        self.update(1.0, message)

    def _overall(self, fraction: float) -> float:
        return self.start + fraction * (self.end - self.start)


SILENT = Progress()


class Clock:
    """Time left, from the recent pace, so that a resumed run's head start soon stops counting."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, float]] = deque(maxlen=60)

    def seconds_left(self, fraction: float, now: float) -> float | None:
        if not self._recent or now - self._recent[-1][1] >= 1:
            self._recent.append((fraction, now))
        earlier, then = self._recent[0]
        return (1 - fraction) * (now - then) / (fraction - earlier) if fraction > earlier else None
