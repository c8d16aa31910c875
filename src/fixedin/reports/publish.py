"""Changing stored results, together with the pages that are made from them."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from fixedin.reports.html import matrix_html
from fixedin.reports.markdown import matrix_markdown
from fixedin.results.folder import update_results
from fixedin.results.matrix import Results


def publish(folder: Path, change: Callable[[Results], Results]) -> Results:
    return update_results(folder, change, _pages)


def _pages(results: Results) -> dict[str, str]:
    return {"matrix.md": matrix_markdown(results), "index.html": matrix_html(results)}
