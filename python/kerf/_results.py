"""Results, with the fields of kerf's JSON as attributes."""

from collections.abc import Iterable
from typing import Any

from . import _client


class Record:
    """An object of the JSON. A field that a subclass declares is None where the JSON leaves it out."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or (name not in self._fields and name not in self._declared()):
            raise AttributeError(f"{type(self).__name__} has no field {name}")
        return _wrap(name, self._fields.get(name, [] if name in _LISTS else None))

    def _declared(self) -> list[str]:
        return [name for kind in type(self).__mro__ for name in getattr(kind, "__annotations__", ())]

    def __dir__(self) -> Iterable[str]:
        return {*super().__dir__(), *self._fields, *self._declared()}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in self._fields)})"

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON's own object."""
        return self._fields


class Time(Record):
    """Microseconds: the median of the samples, and its 95% interval."""

    median: float
    low: float
    high: float
    samples: int
    repeats: int
    step: float | None
    sustained: float | None
    notes: list[str]

    def __repr__(self) -> str:
        sustained = f"; {self.sustained:.4g} sustained" if self.sustained else ""
        return f"{self.median:.4g} µs ({self.low:.4g} to {self.high:.4g}, {self.samples:,} samples{sustained})"


class Finding(Record):
    """A reason that a kernel is slow."""

    kind: str
    file: str
    line: int
    other_lines: list[Record]
    speedup: float | None
    measured: bool
    experiment: Record | None
    why_estimated: str | None
    why_cleared: str | None
    fix: str | None


class _Shown(Record):
    """A Record that shows as the command line's tables, and in a notebook as the page of `kerf report`."""

    def __init__(self, fields: dict[str, Any], shown: dict[str, Any] | None = None) -> None:
        super().__init__(fields)
        self._shown = shown  # the parameters of the method show

    def _show(self, html: bool) -> str:
        report = {"format": 1, "results": [self._fields]}
        text: str = _client.request(
            "show", {"command": "run", "report": report} | (self._shown or {}) | {"html": html}
        )["text"]
        return text

    def __repr__(self) -> str:
        return self._show(html=False).strip("\n")

    def _repr_html_(self) -> str | None:
        from html import escape

        if self._shown is None or self._shown["command"] not in ("tune", "diagnose"):
            return None
        # The frame keeps the page's style and script apart from the notebook's.
        page = escape(self._show(html=True))
        return f'<iframe sandbox="allow-scripts" style="width: 100%; height: 40em; border: 0" srcdoc="{page}"></iframe>'


def _frame(results: list[dict[str, Any]]) -> Any:
    import pandas

    rows = []
    for result in results:
        time = result.get("time_us") or {}
        row = result["problem"] | result["params"] | {"status": result["status"], "time_us": time.get("median")}
        row |= {"low_us": time.get("low"), "high_us": time.get("high")} | result.get("resources", {})
        rows.append(
            row
            | {name: value for name, value in result.items() if name not in row and not isinstance(value, dict | list)}
        )
    return pandas.DataFrame(rows)


class Result(_Shown):
    """One configuration on one problem."""

    status: str
    message: str
    problem: dict[str, Any]
    params: dict[str, Any]
    variant: str | None
    time_us: Time | None
    sustained_us: float | None
    energy: Record | None
    max_error: float | None
    gbps: float | None
    gflops: float | None
    resources: Record | None
    findings: list[Finding]
    cleared: list[Finding]
    notes: list[str]
    output: str | None
    log: str | None

    @property
    def passed(self) -> bool:
        """Whether nothing was found against it: the status is ok or unchecked."""
        return self.status in ("ok", "unchecked")

    def to_pandas(self) -> Any:
        """Return a DataFrame of one row."""
        return _frame([self._fields])


class Comparison(_Shown):
    """How B's time compares with A's. The verdict is "faster", "slower" or "no difference"."""

    a: Result
    b: Result
    ratio: Record | None
    verdict: str | None

    def _show(self, html: bool) -> str:
        text: str = _client.request("show", {"command": "compare", "report": {"comparisons": [self._fields]}})["text"]
        return text

    def to_pandas(self) -> Any:
        """Return a DataFrame with a row for each side."""
        return _frame([self._fields["a"], self._fields["b"]])


class _Results(_Shown):
    results: list[Result]
    device: Record | None
    passed: bool
    notes: list[str]

    def to_pandas(self) -> Any:
        """Return a DataFrame with a row for each result."""
        return _frame(self._fields["results"])


class Report(_Results):
    """What a command found for a spec. best has each problem's winner, after a tuning on a GPU."""

    best: list[Result]
    comparisons: list[Comparison]


_KINDS: dict[str, type[Record]] = {"time_us": Time, "findings": Finding, "cleared": Finding, "comparisons": Comparison}
_KINDS |= dict.fromkeys(("results", "best", "variants", "a", "b"), Result)
_LISTS = ("notes", "findings", "cleared", "other_lines", "comparisons")
_DICTS = ("problem", "params", "ties")


def _wrap(name: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_wrap(name, item) for item in value]
    return _KINDS.get(name, Record)(value) if isinstance(value, dict) and name not in _DICTS else value
