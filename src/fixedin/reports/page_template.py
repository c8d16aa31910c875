"""The page's template, which escapes every value. Its compiled form is kept in the cache."""

from __future__ import annotations

import base64
import hashlib
from contextlib import suppress
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket

from fixedin.digests import digest_of
from fixedin.storage.cache import cache_root, write_whole
from fixedin.text import printable

FOLDER = Path(__file__).with_name("page")


class _Compiled(jinja2.BytecodeCache):
    """Only speed, so a damaged or unwritable file is passed over."""

    def __init__(self) -> None:
        # Jinja notices a changed template, but not a new Jinja or new settings in this file.
        name = digest_of(jinja2.__version__, Path(__file__).read_text("utf-8"))[:10]
        self._path = cache_root() / "notes" / f"page-{name}.bytecode"

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):
            bucket.bytecode_from_string(self._path.read_bytes())

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            if cache_root().is_dir():  # someone who only reads results gets no cache
                write_whole(self._path, bucket.bytecode_to_string())


def script_hash(script: str) -> str:
    """A page's security policy allows only the script with this hash."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def load() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER),
        bytecode_cache=_Compiled(),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    return environment.get_template("page.html")
