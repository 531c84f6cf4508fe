"""Fast learning and modelling for constraint-based phonology."""

import importlib.util
from typing import TYPE_CHECKING, Any


from otjax.version import __version__ as __version__

if TYPE_CHECKING:
    from otjax.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    # The public names load on first use, so that `otjax --help` need not import JAX.
    if name.startswith("_") and name != "__all__":
        raise AttributeError(name)
    if name != "__all__" and importlib.util.find_spec(f"otjax.{name}"):
        return importlib.import_module(f"otjax.{name}")
    api = importlib.import_module("otjax.api")
    if name != "__all__" and name not in api.__all__:
        raise AttributeError(f"module 'otjax' has no attribute '{name}'")
    return getattr(api, name)


def __dir__() -> list[str]:
    return __getattr__("__all__")
