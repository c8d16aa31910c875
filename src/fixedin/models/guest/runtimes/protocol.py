"""What every runtime is. Only the type checker imports this, since Protocol needs Python 3.8."""

from typing import Any, List, Protocol

from ..values import Feeds


class ModelRuntime(Protocol):
    """One that has switches takes those to turn off as its one argument.

    One whose Python interface lacks some types has `takes(value)`, which is False for those.
    """

    can_run: bool  # False if it only parses and builds

    def load(self, path: str, sample: Feeds) -> None:
        """Makes the model ready for inputs with the shapes of the sample."""

    def run(self, feeds: Feeds, outputs: List[str]) -> List[Any]:
        """Returns those outputs, which are all of the model's, in its order."""

    def substance(self, error: str) -> str:
        """Returns one of its errors, less the source file and the function that raised it."""
