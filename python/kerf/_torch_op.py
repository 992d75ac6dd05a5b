"""The custom operator through which torch.compile calls kernels."""

import functools
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from ._arguments import by_parameter

# Every Launcher, by its handle. An operator's arguments can only be plain values.
launchers: dict[str, Any] = {}

_SCHEMA = (
    "launch(str kernel, str names, str kinds, Tensor(a!)[] written, Tensor[] read, SymInt[] ints, float[] floats) -> ()"
)


@functools.cache
def _register() -> object:
    """Define the operator, which lasts as long as what this returns."""
    import torch

    def launch(
        kernel: str, names: str, kinds: str, written: list[Any], read: list[Any], ints: list[int], floats: list[float]
    ) -> None:
        sources: dict[str, Any] = {"w": iter(written), "r": iter(read), "i": iter(ints), "f": iter(floats)}
        values = [None if kind == "n" else next(sources[kind]) for kind in kinds]
        by_name = names.split()
        launchers[kernel](*[] if by_name else values, args=dict(zip(by_name, values, strict=False)))

    library: Any = torch.library.Library("kerf", "DEF")
    library.define(_SCHEMA)
    library.impl("launch", launch, "CompositeExplicitAutograd")
    torch.library.register_fake("kerf::launch", lambda *_: None, lib=library)
    return library


def _describe(
    handle: str, params: Any, count: int, named: tuple[str, ...]
) -> tuple[str, str, tuple[int, ...], tuple[bool, ...]]:
    """Return the operator's kernel and names, and for each argument its place in the call and whether it may be written."""
    _register()
    launcher = launchers[handle]._variant(dict(params)) if params else launchers[handle]
    parameters = launcher._parameters(count)
    places = by_parameter(
        launcher._title(), parameters, range(count), {name: count + i for i, name in enumerate(named)}
    )
    names = "" if list(places) == [p.name for p in parameters[: len(places)]] else " ".join(places)
    return launcher._handle, names, tuple(places.values()), tuple(p.writable for p in parameters if p.name in places)


def _has_torch() -> bool:
    """Keep sys.modules out of traced code: Dynamo would copy it, and fail if an import changed it meanwhile."""
    return "torch" in sys.modules


# This is what torch.compiler.assume_constant_result does, without importing torch: the function is run, and not traced.
vars(_describe)["_dynamo_marked_constant"] = vars(_has_torch)["_dynamo_marked_constant"] = True


def tracing_torch() -> Any:
    """Return PyTorch if torch.compile is tracing the caller, and otherwise None."""
    if not _has_torch():
        return None
    import torch

    return torch if torch.compiler.is_dynamo_compiling() else None


def trace(
    torch: Any, handle: str, params: Mapping[str, Any] | None, values: Sequence[Any], named: Mapping[str, Any]
) -> None:
    """Put a launch into the graph that is being traced."""
    kernel, names, places, writable = _describe(handle, tuple((params or {}).items()), len(values), tuple(named))
    given = [*values, *named.values()]
    kinds = ""
    lists: dict[str, list[Any]] = {"w": [], "r": [], "i": [], "f": [], "n": []}
    for place, may_write in zip(places, writable):  # noqa: B905 (older releases of PyTorch cannot trace strict)
        value = given[place]
        if isinstance(value, torch.Tensor):
            kind = "w" if may_write else "r"
        else:
            kind = "n" if value is None else "f" if isinstance(value, float) else "i"
        lists[kind].append(value)
        kinds += kind
    torch.ops.kerf.launch(kernel, names, kinds, lists["w"], lists["r"], lists["i"], lists["f"])
