"""Models from the Hugging Face Hub, fetched on the host into the user's usual cache."""

from __future__ import annotations

import re
import shutil
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

from fixedin.errors import BadInput, LabError
from fixedin.outside.processes import redacted
from fixedin.text import megabytes, one_line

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

    def has(self, file: str) -> bool:
        """Whether that file is asked for. The Hub's cache may hold others from earlier runs."""
        patterns = [pattern + "*" * pattern.endswith("/") for pattern in self.patterns]
        return not patterns or any(fnmatch(file, pattern) for pattern in patterns)


def snapshot(model: Model) -> Path:
    """The folder of its files, which is named for the commit."""
    try:
        from huggingface_hub import errors, snapshot_download
    except ImportError:
        raise BadInput(
            "--hf: needs huggingface_hub. Install fixedin with its extra: pip install '.[hf]'"
        ) from None
    _check_room(model)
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


def _check_room(model: Model) -> None:
    """A repository often holds one model in several formats, each of gigabytes."""
    from huggingface_hub import HfApi, constants, try_to_load_from_cache

    try:
        tree = HfApi().list_repo_tree(model.repository, recursive=True, revision=model.revision)
        sizes = {entry.path: getattr(entry, "size", 0) for entry in tree if model.has(entry.path)}
    except Exception:  # the download says what is wrong, or else its cache serves
        return
    is_cached = partial(try_to_load_from_cache, model.repository, revision=model.revision)
    size = sum(size for file, size in sizes.items() if not is_cached(file))
    folder = Path(constants.HF_HUB_CACHE)
    free = shutil.disk_usage(next(filter(Path.exists, [folder, *folder.parents]))).free
    if size > free:
        raise BadInput(
            f"--hf: {model.repository} takes {megabytes(size)}, and {megabytes(free)} are free. "
            f"Name the files that you need, as in {model.repository}:*.json,*.safetensors"
        )
