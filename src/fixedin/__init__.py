"""Which version fixed it, which broke it, and what to pin.

The names in `__all__` are the whole public API. Every submodule is private.
"""

from __future__ import annotations

from fixedin.errors import BadInput, FixedinError, LabError

TYPE_CHECKING = False  # importing typing would delay the handling of Ctrl-C
if TYPE_CHECKING:
    from typing import Any

    from fixedin.api import (
        bisect,
        blame,
        explain,
        inspect,
        matrix,
        operators,
        run,
        shrink,
        upgrade,
        why,
    )

__all__ = [
    "BadInput",
    "FixedinError",
    "LabError",
    "bisect",
    "blame",
    "explain",
    "inspect",
    "matrix",
    "operators",
    "run",
    "shrink",
    "upgrade",
    "why",
]


def __getattr__(name: str) -> Any:
    """Loads the lab on first use, which keeps it off the command line's start-up."""
    if name in __all__:
        from fixedin import api

        return getattr(api, name)
    raise AttributeError(f"module 'fixedin' has no attribute '{name}'")
