"""A kernel in a file or in text."""

import contextlib
import copy
import functools
import os
from collections.abc import Mapping, Sequence
from typing import Any

from . import _client
from ._arguments import Arguments, Parameter, by_parameter, for_trials, own_name
from ._errors import KernelError, calling_line, misuse
from ._launcher import Launcher
from ._options import as_params, wants_emulator
from ._results import Result, _Results

Size = int | str | Sequence[int | str]

_RUN_OPTIONS = {
    "inout",
    "roles",
    "rtol",
    "atol",
    "work",
    "cache",
    "device",
    "arch",
    "allow",
    "timeout",
    "compile_timeout",
    "out",
    "fresh",
}
_OPTIONS = {
    "run": _RUN_OPTIONS,
    "diagnose": _RUN_OPTIONS | {"sass"},
    "tune": _RUN_OPTIONS | {"budget", "budget_s", "strategy", "seed", "batch", "warmup", "iters", "objective"},
}


class Kernel(Launcher):
    """A CUDA kernel, to check, time, tune, diagnose and call.

    source is a path, or CUDA or PTX text. name may be left out if that has one kernel, and may have {PARAMETERS} as its
    template arguments. The sizes are numbers, or expressions over the parameters and the kernel's own arguments.
    """

    def __init__(
        self,
        source: str | os.PathLike[str],
        name: str | None = None,
        *,
        grid: Size,
        block: Size | None = None,
        shared: int | str | None = None,
        cluster: Size | None = None,
        cooperative: bool | None = None,
        params: Mapping[Any, Any] | None = None,
        require: str | Sequence[str] | None = None,
        let: Mapping[str, Any] | None = None,
        options: str | Sequence[str] | None = None,
        defines: Sequence[str] | None = None,
        compiler: str | None = None,
        device: str | None = None,
        timeout: float | None = None,
    ) -> None:
        super().__init__()
        path, files = os.fspath(source), None
        if isinstance(source, str) and any(mark in source for mark in ("\n", "__global__", ".entry")):
            path = "inline.ptx" if ".entry" in source and "__global__" not in source else "inline.cu"
            files = {path: source}
        self._workspace: dict[str, Any] = {"dir": os.getcwd(), "files": files}
        self._spec: dict[str, Any] = {
            "source": path,
            "options": [options] if isinstance(options, str) else options,
            "require": require,
            "let": let,
            "defines": defines,
            "compiler": compiler,
        }
        self._shape: dict[str, Any] = {
            "kernel": name,
            "grid": grid,
            "block": block,
            "shared": shared,
            "cluster": cluster,
            "cooperative": cooperative,
        }
        self._options = {"device": device, "timeout": timeout}
        self._defined = calling_line()
        self._winners: str | None = None
        self.params = dict(params or {})

    @classmethod
    def _from_stored(cls, stored: dict[str, Any], winners: str) -> "Kernel":
        kernel = cls("", grid=1, params=stored["spec"].pop("params"))
        kernel._workspace = {
            "dir": stored["dir"] if os.path.isdir(stored["dir"]) else os.getcwd(),
            "files": stored.get("files"),
        }
        kernel._spec, kernel._shape, kernel._defined, kernel._winners = (
            stored["spec"],
            stored["launch"],
            stored["defined"],
            winners,
        )
        return kernel

    def __repr__(self) -> str:
        return f"<kerf.Kernel {self._title()}{''.join(f' {name}={value}' for name, value in self.params.items())}>"

    def _title(self) -> str:
        return str(self._shape["kernel"] or self._spec["source"])

    def _read_parameters(self) -> list[Parameter] | None:
        named = {
            "source": self._spec["source"],
            "kernel": self._shape["kernel"],
            "options": self._spec["options"],
            "defined": self._defined,
        }
        signature = _client.request("signature", self._workspace | named)
        self._shape = self._shape | {"kernel": signature["kernel"]}
        return None if signature["parameters"] is None else [Parameter(**p) for p in signature["parameters"]]

    def _target(self, arguments: Arguments, **spec_keys: Any) -> dict[str, Any]:
        if missing := [p.name for p in arguments.parameters if p.name not in arguments.given]:
            raise misuse(
                f"{self._title()} takes {', '.join(p.name for p in arguments.parameters)}, and the call lacks {', '.join(missing)}"
            )
        function = {
            "spec": self._spec | {"params": dict(map(_axis, self.params.items()))} | spec_keys,
            "launch": self._shape | {"args": arguments.args},
            "defined": self._defined,
            "called": calling_line(),
        }
        return self._workspace | as_params(self._options) | {"function": function, "winners": self._winners}

    def with_params(self, params: Mapping[Any, Any]) -> "Kernel":
        """Return the same kernel with these values of its parameters."""
        other = copy.copy(self)
        kept = {
            key: value
            for key, value in self.params.items()
            if not any(name in params for name in _axis((key, value))[0].split(", "))
        }
        other.params, other._winners = kept | dict(params), None
        return other

    def _trial(
        self, method: str, values: Sequence[Any], named: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the report, and the parameters with which to show it."""
        self._forget()
        kernel, expect = self.with_params(named.pop("params") or {}), named.pop("expect") or {}
        by_name = dict(named.pop("args") or {})
        parameters = kernel._parameters(len(values))
        # An option's name is the kernel's own as long as that argument has not been given.
        unfilled = {p.name for p in parameters[len(values) :]} - {own_name(parameters, key) for key in by_name}
        known = _OPTIONS[method]
        options = self._options | {key: named.pop(key) for key in list(named) if key in known and key not in unfilled}
        arguments = Arguments(parameters, by_parameter(kernel._title(), parameters, values, named | by_name))
        if (card := arguments.card()) is not None and not wants_emulator(options):
            options["device"] = f"cuda:{card}"
        spec_keys = {"work": options.pop("work", None), "timing": {"cache": options.pop("cache", "cold")}}
        kernel._target(arguments)  # an argument that is missing is the first thing to say
        with contextlib.ExitStack() as cleanup:
            described = for_trials(arguments, expect, options, cleanup)
            report = _client.request(
                method, kernel._target(arguments, **spec_keys) | as_params(options) | {"arguments": described}
            )
        return report, self._workspace | {"command": method, "title": kernel._title(), "report": report}

    def run(
        self,
        /,
        *values: Any,
        params: Mapping[Any, Any] | None = None,
        expect: Mapping[str, Any] | None = None,
        args: Mapping[str, Any] | None = None,
        **named: Any,
    ) -> Result:
        """Check and time one configuration, on copies of the arrays.

        The arguments come by position, by name, or in args. expect gives each output's right answer: an array, or a
        function of arguments by name. The options are inout, roles, rtol, atol, work, cache, device, arch, allow, timeout and out.
        """
        report, shown = self._trial("run", values, named | {"params": params, "expect": expect, "args": args})
        return Result(report["results"][0], shown)

    def diagnose(
        self,
        /,
        *values: Any,
        params: Mapping[Any, Any] | None = None,
        expect: Mapping[str, Any] | None = None,
        args: Mapping[str, Any] | None = None,
        **named: Any,
    ) -> Result:
        """Say why the configuration that run would take is slow, in the result's findings.

        Beside run's options it takes sass, which adds each source line's machine code.
        """
        report, shown = self._trial("diagnose", values, named | {"params": params, "expect": expect, "args": args})
        return Result(report["results"][0], shown)

    def tune(
        self,
        /,
        *values: Any,
        params: Mapping[Any, Any] | None = None,
        expect: Mapping[str, Any] | None = None,
        args: Mapping[str, Any] | None = None,
        **named: Any,
    ) -> "Tuning":
        """Find the fastest correct configuration. Each of params is a list. Beside run's options, it takes budget and strategy."""
        report, shown = self._trial("tune", values, named | {"params": params, "expect": expect, "args": args})
        return Tuning(report, shown, self)


def _axis(item: tuple[Any, Any]) -> tuple[str, Any]:
    """Spell one entry of params as a spec's [params] has it."""
    key, value = item
    is_many = not isinstance(value, str) and hasattr(value, "__len__") and getattr(value, "ndim", 1) > 0
    return key if isinstance(key, str) else ", ".join(key), list(value) if is_many else [value]


class Tuning(_Results):
    """The results of Kernel.tune."""

    def __init__(self, fields: dict[str, Any], shown: dict[str, Any], tuned: Kernel) -> None:
        super().__init__(fields, shown)
        self._tuned = tuned

    @property
    def best(self) -> Result:
        """The winner. The emulator keeps no time, so there it is the first that passed, with no time_us."""
        for fields in self._fields["best"] + self._fields["results"]:
            if (result := Result(fields)).passed:
                return result
        raise KernelError(f"no configuration passed; the first is {self.results[0].status}: {self.results[0].message}")

    @functools.cached_property
    def kernel(self) -> Kernel:
        """The kernel with the winner's parameters, to call."""
        return self._tuned.with_params(self.best.params)
