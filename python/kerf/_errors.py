"""The exceptions, one for each party that can be at fault."""

import os
import sys
from types import FrameType
from typing import Any


class Error(Exception):
    """Any error of kerf's. file and line say where the fault lies, if that is known."""

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.file = file
        self.line = line


class KernelError(Error):
    """A kernel that was called does not compile, cannot be launched, or has faulted."""


class UsageError(Error, ValueError):
    """An argument, a spec or a file is not as it must be."""


class MachineError(Error):
    """The driver, the compiler, the memory or the device falls short."""


def calling_line() -> dict[str, Any]:
    """Return the innermost line on the stack that is not this package's."""
    frame: FrameType = sys._getframe()
    own = os.path.dirname(frame.f_code.co_filename)
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == own:
        frame = frame.f_back
    return {"file": frame.f_code.co_filename, "line": frame.f_lineno}


def misuse(message: str) -> UsageError:
    """Return an error that names the caller's line."""
    place = calling_line()
    return UsageError(f"{place['file']}:{place['line']}: {message}", **place)
