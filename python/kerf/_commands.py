"""The commands that take a spec, a result file or any callable."""

import os
from collections.abc import Callable, Mapping
from typing import Any, overload

from . import _client, _driver
from ._arguments import Arguments, Parameter
from ._errors import misuse
from ._kernel import Kernel
from ._launcher import Launcher
from ._options import as_params
from ._results import Comparison, Report, Time
from ._timer import Timer

Path = str | os.PathLike[str]


def _command(method: str, title: Path, params: dict[str, Any]) -> Report:
    report = _client.request(method, as_params(params))
    return Report(report, {"dir": os.getcwd(), "command": method, "title": os.fspath(title), "report": report})


def run(spec: Path, **options: Any) -> Report:
    """Do `kerf run`. The options are its flags, as in set={"n": 4096} or timeout=5."""
    return _command("run", spec, options | {"spec": spec})


def tune(spec: Path, **options: Any) -> Report:
    """Do `kerf tune`. The options are its flags, as in budget=50 or out="results.jsonl"."""
    return _command("tune", spec, options | {"spec": spec})


def diagnose(spec: Path, **options: Any) -> Report:
    """Do `kerf diagnose`. The options are its flags."""
    return _command("diagnose", spec, options | {"spec": spec})


def _time(functions: dict[str, Any], cache: str) -> dict[str, Any]:
    if cache not in ("cold", "warm"):
        raise misuse(f'cache is "cold" or "warm", and not {cache!r}')
    for name, function in functions.items():
        if not callable(function):
            raise misuse(
                f"{name} is a {type(function).__name__}, and must be a function with no arguments, such as a lambda"
            )
    _driver.library()
    for function in functions.values():
        function()  # its library may only now pick a card
    report: dict[str, Any] = _client.request(
        "time", {"names": list(functions), "warm": cache == "warm"}, Timer(list(functions.values())).answer
    )
    return report


def time(function: Callable[[], object], *, cache: str = "cold") -> Time:
    """Time what a function gives the GPU to do on the current stream, without the host's own time."""
    report = _time({"the function": function}, cache)
    found = report["results"][0]
    return Time(found["time_us"] | {"sustained": found.get("sustained_us"), "notes": report.get("notes", [])})


@overload
def compare(a: Callable[[], object], b: Callable[[], object], *, cache: str = ...) -> Comparison: ...
@overload
def compare(a: Path, b: Path, **options: Any) -> Report: ...
def compare(a: Any, b: Any, **options: Any) -> Comparison | Report:
    """Time two functions in turns, and say whether b is faster. Two paths are compared as by `kerf compare`."""
    if isinstance(a, str | os.PathLike) and isinstance(b, str | os.PathLike):
        return _command("compare", b, options | {"a": a, "b": b})
    cache = options.pop("cache", "cold")
    if options:
        raise misuse(f"{next(iter(options))} is no option for two functions")
    report = _time({"a": a, "b": b}, cache)
    return Comparison(report["comparisons"][0] | {"notes": report.get("notes", [])})


class _SpecLauncher(Launcher):
    _needs_shapes = True

    def __init__(self, target: dict[str, Any], parameters: list[Parameter]) -> None:
        super().__init__()
        self._request, self._spec_parameters = target, parameters

    def __repr__(self) -> str:
        return f"<kerf.Launcher {self._title()}({', '.join(p.name for p in self._spec_parameters)})>"

    def _title(self) -> str:
        return os.path.basename(str(self._request["spec"]))

    def _read_parameters(self) -> list[Parameter]:
        return self._spec_parameters

    def _target(self, arguments: Arguments) -> dict[str, Any]:
        if arguments.args != list(arguments.given):
            raise misuse(f"{self._title()} takes separate arrays and numbers: no None, no struct, and no array twice")
        return self._request

    def with_params(self, params: Mapping[str, Any]) -> Launcher:
        return _SpecLauncher(self._request | as_params({"set": params}), self._spec_parameters)


def load(results: Path, *, spec: Path | None = None, **options: Any) -> Launcher:
    """Return a function that launches the winner of the tuned problem nearest to its arguments' sizes.

    For a Kernel's results it takes that kernel's arguments. For a spec's it takes the buffers and the problem's sizes.
    """
    loaded = _client.request("load", {"results": results, "spec": spec})
    winners = os.path.abspath(results)
    if "function" in loaded:
        return Kernel._from_stored(loaded["function"], winners)
    target = as_params(options) | {"dir": os.getcwd(), "spec": loaded["spec"], "winners": winners}
    return _SpecLauncher(target, [Parameter(**p) for p in loaded.get("parameters", [])])
