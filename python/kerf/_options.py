"""Python's keywords as the parameters of a request."""

import os
from collections.abc import Mapping
from typing import Any

from . import _driver

_IN_SECONDS = ("timeout", "compile_timeout")
_SETTINGS = ("set", "set_a", "set_b", "define")
_PATHS = ("out", "best", "space")


def wants_emulator(options: Mapping[str, Any]) -> bool:
    return options.get("device") == "cpu" or bool(options.get("arch"))


def as_params(options: Mapping[str, Any]) -> dict[str, Any]:
    params = {}
    for name, value in options.items():
        if name in _SETTINGS and isinstance(value, Mapping):
            value = [f"{key}={each}" for key, each in value.items()]
        elif name == "allow" and isinstance(value, str):
            value = value.split(",")
        elif name in _PATHS and value is not None:
            value = os.path.abspath(value)
        params[name + "_s" if name in _IN_SECONDS else name] = value
    card = str(params.get("device")).removeprefix("cuda:")
    return params | {"caller_on_card": _driver.has_context(int(card) if card.isdigit() else 0)}
