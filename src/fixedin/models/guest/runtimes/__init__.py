"""One file for each runtime. Each names its `ModelRuntime` as RUNTIME."""

import os

THREADS = int(os.environ.get("OMP_NUM_THREADS", "1"))


class NoResult(Exception):
    """The run says nothing of the runtime that was asked for."""
