"""What is shown while a request runs: notes, what kernels print, and progress."""

import sys
import time
from typing import Any

_SECONDS_BETWEEN_UPDATES = 0.5
_MOST_REMEMBERED = 10_000

# A loop of calls would otherwise repeat each note.
_noted: set[str] = set()


class Display:
    """Takes the events of one request."""

    def __init__(self) -> None:
        self._printed: set[str] = set()
        self._planned = self._tried = self._failed = 0
        self._updated = time.monotonic()
        self._width = 0

    def take(self, kind: str, data: dict[str, Any]) -> None:
        if kind == "note" and data["text"] not in _noted and len(_noted) < _MOST_REMEMBERED:
            _noted.add(data["text"])
            self.close()
            print("kerf: note:", data["text"], file=sys.stderr)
        elif kind == "planned":
            self._planned, self._tried = data["trials"], data["done"]
        elif kind == "tried":
            self._take_result(data["result"])

    def _take_result(self, result: dict[str, Any]) -> None:
        self._tried += 1
        self._failed += result["status"] not in ("ok", "unchecked")
        if (output := result.get("output")) and output not in self._printed:
            self._printed.add(output)
            self.close()
            print(output.removesuffix("\n"))
        watched = sys.stderr.isatty() or "ipykernel" in sys.modules
        if watched and self._planned != 1 and time.monotonic() - self._updated > _SECONDS_BETWEEN_UPDATES:
            total = f" of {self._planned:,}" if self._planned else ""
            line = f"{self._tried:,}{total} tried, {self._failed:,} failed"
            print("\r" + line, end="", file=sys.stderr, flush=True)
            self._updated, self._width = time.monotonic(), len(line)

    def close(self) -> None:
        """Clear the line of progress."""
        if self._width:
            print("\r" + " " * self._width + "\r", end="", file=sys.stderr, flush=True)
            self._width = 0
