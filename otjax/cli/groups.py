"""Options that several commands share are the fields of a dataclass."""

import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable
from typing import Any


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it: with the fields of each dataclass among its parameters."""

    def parameters_of(function: Any) -> list[inspect.Parameter]:
        hints = typing.get_type_hints(function, include_extras=True)
        given = inspect.signature(function).parameters.values()
        return [parameter.replace(annotation=hints[parameter.name]) for parameter in given]

    flat, groups = [], {}
    for parameter in parameters_of(command):
        if dataclasses.is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            flat += parameters_of(parameter.annotation)
        else:
            flat.append(parameter)

    @functools.wraps(command)
    def run(**options: Any) -> None:
        made = {
            name: kind(**{f.name: options.pop(f.name) for f in dataclasses.fields(kind)})  # type: ignore[operator]
            for name, kind in groups.items()
        }
        command(**made, **options)

    flat.sort(key=lambda parameter: parameter.default is not parameter.empty)
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
