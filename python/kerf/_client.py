"""Requests to `kerf serve --stdio`."""

import atexit
import contextlib
import json
import os
import sys
import threading
from collections.abc import Callable
from typing import Any

from ._display import Display
from ._errors import Error, KernelError, MachineError, UsageError, misuse

PROTOCOL = 1
# The server reads these when it starts, so a change takes a new one.
_SETTINGS = ("CUDA", "KERF_", "NVCC_", "LD_", "PATH", "PYTHONPATH", "XDG_", "HOME", "CPATH", "CC", "TMPDIR")
_ERRORS = {1: KernelError, 2: UsageError}
_INVALID_PARAMS = -32602

Answer = Callable[[str, Any], Any]


def _find_program() -> str:
    """Return bin/kerf of the environment, the --target folder or the checkout that holds this package."""
    if named := os.environ.get("KERF_PROGRAM"):
        return named
    folder = os.path.dirname(os.path.abspath(__file__))
    for _ in range(4):
        folder = os.path.dirname(folder)
        if os.path.isfile(path := os.path.join(folder, "bin", "kerf")):
            return path
    raise MachineError("the kerf program is not installed beside this package: install kerf-cuda again")


def _settings() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.startswith(_SETTINGS)}


def _plain(value: Any) -> Any:
    """Give JSON a form for paths, ranges and NumPy's values."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, range):
        return list(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"{value!r} is no number, text or list")


class _Server:
    def __init__(self) -> None:
        import subprocess  # here, since it would double the time of importing kerf

        self.settings = _settings()
        env = {"KERF_PYTHON": sys.executable, **os.environ, "VIRTUAL_ENV": sys.prefix}
        try:
            # Ctrl-C must not reach it while it is idle.
            self.process = subprocess.Popen(
                [_find_program(), "serve", "--stdio"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=env,
                start_new_session=True,
            )
        except OSError as error:
            raise MachineError(f"starting kerf: {error}") from None
        assert self.process.stdin and self.process.stdout
        self.requests, self.responses = self.process.stdin, self.process.stdout
        self.send(json.dumps({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"protocol": PROTOCOL}}))

    def send(self, line: str) -> None:
        with contextlib.suppress(BrokenPipeError):  # the next read says so
            self.requests.write(line.encode() + b"\n")
            self.requests.flush()

    def exchange(self, line: str, display: Display, answer: Answer | None) -> dict[str, Any]:
        """Send a request, and serve the events and the server's own requests until its response comes."""
        self.send(line)
        while line_read := self.responses.readline():
            message: dict[str, Any] = json.loads(line_read)
            if "id" not in message:
                display.take(message["params"]["kind"], message["params"]["data"])
            elif "method" in message and answer:
                result = answer(message["method"], message["params"])
                self.send(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}))
            elif message["id"] != 0 or "error" in message:
                return message
        raise MachineError(f"the kerf program has ended, with status {self.process.wait()}")

    def disconnect(self) -> None:
        for pipe in self.responses, self.requests:
            with contextlib.suppress(OSError):
                pipe.close()

    def close(self) -> None:
        """End the server, which cancels its request and ends its workers when nothing reads its output."""
        self.disconnect()
        self.process.wait()


class _Servers:
    """A server for each depth of nesting: a function that is being timed may itself need one."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.idle: list[_Server] = []

    def take(self) -> _Server:
        while self.idle:
            server = self.idle.pop()
            if server.process.poll() is None and server.settings == _settings():
                return server
            server.close()
        return _Server()

    def close(self) -> None:
        while self.idle:
            self.idle.pop().close()

    def forget(self) -> None:
        """Leave the servers to the parent of a forked process, so that they end when that does."""
        self.lock = threading.RLock()
        while self.idle:
            self.idle.pop().disconnect()


_servers = _Servers()
atexit.register(_servers.close)
os.register_at_fork(after_in_child=_servers.forget)


def request(method: str, params: dict[str, Any], answer: Answer | None = None) -> Any:
    """Return a method's result. Parameters that are None are left out."""
    params = {"dir": os.getcwd()} | {name: value for name, value in params.items() if value is not None}
    try:
        line = json.dumps(
            {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, default=_plain, allow_nan=False
        )
    except (TypeError, ValueError) as error:
        raise misuse(str(error)) from None
    with _servers.lock, contextlib.closing(Display()) as display:
        server = _servers.take()
        try:
            response = server.exchange(line, display, answer)
        except BaseException:
            server.close()
            raise
        _servers.idle.append(server)
    if "error" in response:
        raise _exception(response["error"])
    return response["result"]


def _exception(error: dict[str, Any]) -> Error:
    data = error.get("data") or {}
    kind = UsageError if error["code"] == _INVALID_PARAMS else _ERRORS.get(error["code"], MachineError)
    if kind is UsageError and "file" not in data:
        return misuse(error["message"])
    return kind(error["message"], data.get("file"), data.get("line"))
