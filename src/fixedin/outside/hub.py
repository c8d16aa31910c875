"""Models from the Hugging Face Hub, fetched on the host into the user's usual cache."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from fixedin.errors import BadInput, LabError
from fixedin.outside.processes import redacted
from fixedin.text import one_line

_SPELLING = re.compile(r"(\w[\w.-]*(?:/\w[\w.-]*)?)(?:@(\w[\w./-]*))?(?::(.+))?")


@dataclass(frozen=True)
class Model:
    repository: str
    revision: str = "main"
    patterns: tuple[str, ...] = ()  # of its files; none: all

    @classmethod
    def named(cls, text: str) -> Model:
        match = _SPELLING.fullmatch(text.strip())
        if match is None or ".." in text:
            raise BadInput(
                f"--hf: '{text}' is not REPO[@REVISION][:FILES]. "
                "Write e.g. openai-community/gpt2@main."
            )
        return cls(match[1], match[2] or "main", tuple(match[3].split(",")) if match[3] else ())


def snapshot(model: Model) -> Path:
    """The folder of its files, which is named for the commit."""
    try:
        from huggingface_hub import errors, snapshot_download
    except ImportError:
        raise BadInput(
            "--hf: needs huggingface_hub. Install fixedin with its extra: pip install '.[hf]'"
        ) from None
    try:
        return Path(
            snapshot_download(
                model.repository,
                revision=model.revision,
                allow_patterns=list(model.patterns) or None,
            )
        )
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError, errors.HFValidationError):
        raise BadInput(
            f"--hf: the Hub has no {model.repository}@{model.revision} that you may read. "
            "Check the name, or log in with `hf auth login`."
        ) from None
    except Exception as error:  # its HTTP library, and so its errors, change between releases
        problem = one_line(redacted(str(error)), 300)
        raise LabError(f"Cannot fetch {model.repository} from the Hub: {problem}") from None
