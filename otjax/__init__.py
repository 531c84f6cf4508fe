"""Fast learning and modelling for constraint-based phonology."""

import lazy_loader

from otjax.version import __version__ as __version__

# The names in __init__.pyi load on first use, so that `otjax --help` need not import JAX.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
