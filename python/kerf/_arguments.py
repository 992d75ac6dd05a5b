"""A call's arguments, as a request has them."""

import contextlib
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from . import _arrays
from ._errors import misuse
from ._options import wants_emulator


class Parameter(NamedTuple):
    name: str
    declared: str  # in the kernel, where it may be one of Python's keywords
    writable: bool


def by_parameter(
    what: str, parameters: Sequence[Parameter], values: Sequence[Any], named: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the values that are given, in the order of the parameters."""
    names = [p.name for p in parameters]
    if len(values) > len(names):
        raise misuse(f"{what} takes {len(names)} arguments ({', '.join(names)}), and was given {len(values)}")
    given = dict(zip(names, values, strict=False))
    for key, value in named.items():
        name = own_name(parameters, key)
        if name not in names or name in given:
            problem = (
                "is given twice"
                if name in given
                else f"is no parameter of {what}, which has {', '.join(names) or 'none'}"
            )
            raise misuse(f"{key} {problem}")
        given[name] = value
    return {name: given[name] for name in names if name in given}


def own_name(parameters: Sequence[Parameter], key: str) -> str:
    """Return the name of an argument, given as the kernel has it or, for a struct's field, as in "p.out"."""
    for p in parameters:
        if p.declared == key:
            return p.name
    return key.replace(".", "_")


def flatten(name: str, value: Any, leaves: dict[str, Any]) -> Any:
    """Add each number and array in a value to leaves, and return the value as a spec's args has it."""
    if isinstance(value, dict):
        return {key: flatten(f"{name}_{key}", field, leaves) for key, field in value.items()}
    if isinstance(value, list | tuple):
        return [flatten(f"{name}_{i}", item, leaves) for i, item in enumerate(value)]
    if value is None:
        return "None"
    leaves[name] = value
    return name


class Arguments:
    """The numbers and arrays of one call, by name."""

    def __init__(self, parameters: Sequence[Parameter], given: Mapping[str, Any]) -> None:
        self.parameters, self.given = parameters, given
        self.leaves: dict[str, Any] = {}
        self.args: list[Any] = []
        self.writable: set[str] = set()
        for p in parameters:
            if p.name in given:
                before = set(self.leaves)
                self.args.append(flatten(p.name, given[p.name], self.leaves))
                self.writable |= self.leaves.keys() - before if p.writable else set()
        self.numbers = {
            name: number for name, value in self.leaves.items() if (number := _arrays.as_number(value)) is not None
        }
        self.arrays = {
            name: _arrays.as_array(name, value) for name, value in self.leaves.items() if name not in self.numbers
        }

    def card(self) -> int | None:
        """Return the card of the arrays that are on one."""
        cards = {array.card: name for name, array in self.arrays.items() if array.card is not None}
        if len(cards) > 1:
            raise misuse(
                "the arrays are on several cards: "
                + ", ".join(f"{name} on cuda:{card}" for card, name in cards.items())
            )
        return next(iter(cards), None)

    def join_aliases(self) -> None:
        """Give an array that is passed twice one name, since kerf is to make one copy of it."""
        names = {}
        for name, array in list(self.arrays.items()):
            for other_name, other in self.arrays.items():
                if other_name == name:
                    break
                overlap = min(array.pointer + array.size(), other.pointer + other.size()) - max(
                    array.pointer, other.pointer
                )
                if overlap <= 0 or array.card != other.card or not self.writable & {name, other_name}:
                    continue
                if array.type != other.type or not overlap == array.size() == other.size():
                    raise misuse(
                        f"{other_name} and {name} overlap, and their copies would not: pass the same array twice, or separate ones"
                    )
                names[name] = other_name
                self.writable.add(other_name)
                del self.arrays[name]
                break
        self.aliases = names
        self.args = _renamed(self.args, names)

    def array_name(self, key: str, option: str) -> str:
        name = own_name(self.parameters, key)
        name = self.aliases.get(name, name)
        if name not in self.arrays:
            raise misuse(f"{option} names {key}, and the arrays are {', '.join(self.arrays) or 'none'}")
        return name

    def describe(self, more: Callable[[str, _arrays.Array], dict[str, Any]] = lambda *_: {}) -> list[dict[str, Any]]:
        """Return the request's arguments. more gives an array's data, under that key, and its other keys."""
        described: list[dict[str, Any]] = []
        for name in self.leaves:
            if name in self.numbers:
                number = self.numbers[name]
                described.append(
                    {
                        "name": name,
                        "value": str(number) if isinstance(number, float) and not math.isfinite(number) else number,
                    }
                )
            elif array := self.arrays.get(name):
                keys = more(name, array)
                described.append(
                    {
                        "name": name,
                        "array": {"type": array.type, "shape": array.shape, "data": keys.pop("data", None)},
                        **keys,
                    }
                )
        return described


def _renamed(args: Any, names: Mapping[str, str]) -> Any:
    if isinstance(args, dict):
        return {key: _renamed(field, names) for key, field in args.items()}
    return [_renamed(item, names) for item in args] if isinstance(args, list) else names.get(args, args)


def for_trials(
    arguments: Arguments, expect: Mapping[str, Any], options: dict[str, Any], cleanup: contextlib.ExitStack
) -> list[dict[str, Any]]:
    """Describe the arguments with their content, roles and right answers. The options that say those are removed."""
    arguments.join_aliases()
    on_host = wants_emulator(options)
    # With no right answer at all, nothing tells the outputs from the inputs.
    roles = {} if expect else dict.fromkeys(arguments.writable & arguments.arrays.keys(), "inout")
    answers = {}
    for key, answer in expect.items():
        name = arguments.array_name(key, "expect")
        answers[name], reads_itself = _work_out(arguments, name, answer)
        roles[name] = "inout" if reads_itself or name in arguments.aliases.values() else "out"
    inout = options.pop("inout", ())
    roles |= {arguments.array_name(key, "inout"): "inout" for key in ([inout] if isinstance(inout, str) else inout)}
    roles |= {arguments.array_name(key, "roles"): role for key, role in options.pop("roles", {}).items()}
    tolerances = {key: _for_each(arguments, key, options.pop(key, None), list(answers)) for key in ("rtol", "atol")}

    def more(name: str, array: _arrays.Array) -> dict[str, Any]:
        keys = {"role": roles.get(name)} | {key: values.get(name) for key, values in tolerances.items()}
        if roles.get(name) != "out":
            keys["data"] = _arrays.lend(array, on_host, cleanup)
        if name in answers:
            keys["expect"] = _arrays.lend(answers[name], on_host or answers[name].card != arguments.card(), cleanup)
        return keys

    cleanup.callback(answers.clear)  # kerf reads them until then
    return arguments.describe(more)


def _for_each(arguments: Arguments, option: str, value: Any, outputs: list[str]) -> dict[str, Any]:
    if isinstance(value, Mapping):
        return {arguments.array_name(key, option): each for key, each in value.items()}
    return dict.fromkeys(outputs, value)


def _work_out(arguments: Arguments, name: str, answer: Any) -> tuple[_arrays.Array, bool]:
    """Return an array's right answer, and whether that rests on the array's own content."""
    own, reads_itself = arguments.leaves[name], False
    if callable(answer):
        import inspect  # here, since it is slow to import

        known = {**arguments.given, **arguments.leaves}
        wanted = inspect.signature(answer).parameters.values()
        values = {p.name: known[p.name] for p in wanted if p.name in known}
        for p in wanted:
            if p.name not in known and p.default is p.empty and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL):
                raise misuse(f"the expect of {name} takes {p.name}, and the arguments are {', '.join(known)}")
        if any(p.kind is p.VAR_KEYWORD for p in wanted):
            values |= {key: value for key, value in known.items() if value is not own}
        reads_itself = any(value is own for value in values.values())
        # A function that updates its own array in place must not change the caller's.
        answer = answer(**{key: _arrays.copy_of(value) if value is own else value for key, value in values.items()})
    if answer is None:
        raise misuse(f"the expect of {name} is None, or returns that: it must give the right answer")
    array, right = arguments.arrays[name], _arrays.as_array(f"the expect of {name}", _arrays.converted(answer, own))
    if (right.type, right.size()) != (array.type, array.size()):
        raise misuse(
            f"{name} is {array.type} of shape {array.shape}, and its expect is {right.type} of shape {right.shape}"
        )
    return right, reads_itself
