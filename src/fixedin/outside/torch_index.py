"""PyTorch's CPU index, of which only the torch packages' pages are used."""

from __future__ import annotations

import os
from collections.abc import Callable

from fixedin.errors import BadInput, LabError
from fixedin.monitor import Once
from fixedin.outside.index import Index
from fixedin.outside.processes import redacted

TORCH_PACKAGES = ("torch", "torchaudio", "torchvision")
_SETTING = "FIXEDIN_TORCH_CPU_INDEX"


class TorchIndex:
    def __init__(self, index: Index, default_address: Callable[[], str]) -> None:
        self._index = index
        self._default_address = default_address
        self._pages: Once[tuple[str, ...]] = Once()

    def pages(self) -> tuple[str, ...]:
        """For uv's --find-links. A CPU build's `+cpu` makes uv prefer it to the default one."""
        return self._pages.get(None, self._find_pages)

    def _find_pages(self) -> tuple[str, ...]:
        address = (os.environ.get(_SETTING) or self._default_address()).rstrip("/")
        if not address.startswith(("http://", "https://")):
            raise BadInput(f"{_SETTING}: must be the http:// or https:// address of an index.")
        packages = [package for package in TORCH_PACKAGES if self._index.has(address, package)]
        if "torch" not in packages:
            raise LabError(
                f"The index {redacted(address)} has no torch. Check {_SETTING}, "
                "or leave out --torch cpu."
            )
        return tuple(f"{address}/{package}/" for package in packages)
