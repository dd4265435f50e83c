"""Sorts the keyword arguments of an API call into typed groups of options."""

import difflib
import os
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

from bpy.types import Collection, Object

from ..backend.errors import MamboError
from ..backend.options import Options, get_option_specs

OptionsT = TypeVar("OptionsT", bound=Options)


def check_option_names(arguments: Mapping[str, Any], *option_types: type[Options]) -> None:
    """Raises MamboError for an argument that none of `option_types` has."""
    names = [item.name for option_type in option_types for item in fields(option_type)]
    for name in arguments:
        if name not in names:
            matches = difflib.get_close_matches(name, names, 1)
            hint = f"Did you mean {matches[0]!r}?" if matches else f"Use {', '.join(names)}."
            raise MamboError(f"There is no option {name!r}. {hint}")


def extract_options(option_type: type[OptionsT], arguments: Mapping[str, Any]) -> OptionsT:
    """The arguments that belong to `option_type`. Paths, objects and collections become strings."""
    names = {item.name for item in fields(option_type)}
    return option_type(
        **{name: _convert_value(value) for name, value in arguments.items() if name in names}
    )


def get_option_values(options: Options) -> dict[str, Any]:
    """The values of the declared options, by name."""
    return {name: getattr(options, name) for name in get_option_specs(type(options))}


def _convert_value(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.name if isinstance(value, Object | Collection) else value
