"""The commands keep compiled code between calls."""

import os
import re
from contextlib import suppress
from pathlib import Path

FAILURE = r"Error (reading|writing) persistent compilation cache entry for '([\w.-]+)'"


def use_compilation_cache() -> None:
    """JAX reads these when it is imported. The user's own settings win."""
    from platformdirs import user_cache_dir

    folder = os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", user_cache_dir("otjax"))
    os.environ.setdefault("OTJAX_CACHE_DIR", folder and os.path.join(folder, "kept"))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")


def dropped_damaged_entry(warning: str) -> bool:
    """If this is JAX's warning about an entry, remove that kernel's entries.

    JAX never replaces one, so what a full disk cut short would otherwise stay for good.
    """
    if not (found := re.match(FAILURE, warning)):
        return False
    with suppress(OSError):
        for entry in Path(os.environ["JAX_COMPILATION_CACHE_DIR"]).glob(f"{found[2]}-*-cache"):
            entry.unlink(missing_ok=True)
    return True
