"""The arrays that the user gives with --input and --expected."""

from __future__ import annotations

import os
import zipfile
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np

from ..lines import Unusable
from ..values import Array, Feeds

MOST_MIB = 256  # for the inputs of one run, and for the expected outputs


def read_given(path: str, flag: str, names: Sequence[str]) -> Feeds:
    """Arrays that have no names of their own stand for the first of `names`."""
    arrays = _read(path, flag)
    is_unnamed = list(arrays) == [f"arr_{place}" for place in range(len(arrays))]
    if is_unnamed and len(arrays) <= len(names):
        return dict(zip(names, arrays.values()))
    kind = "input" if flag == "--input" else "output"
    for name in arrays:
        if name not in names:
            raise Unusable(f"{flag}: the model has no {kind} '{name}'. {choices(name, names)}")
    return arrays


def choices(typed: str, names: Sequence[str]) -> str:
    near = get_close_matches(typed, names, n=1)
    return f"Did you mean '{near[0]}'?" if near else f"It has: {', '.join(names[:20]) or 'none'}."


def as_declared(array: Array, name: str, dtype: np.dtype) -> Array:
    """numpy makes float64 and int64 unless it is told otherwise."""
    if dtype.kind == "U" and array.dtype.kind in "SU":
        return array.astype(str)
    if array.dtype.kind in "biuf" and dtype.kind != "U":
        with np.errstate(all="ignore"):
            cast = array.astype(dtype)
        if dtype.kind == "f" or np.array_equal(cast, array):
            return cast
    raise Unusable(
        f"--input: '{name}' holds {array.dtype} values that do not fit the model's {dtype.name}. "
        "Convert it, and save it again."
    )


def _read(path: str, flag: str) -> Feeds:
    if not os.path.isfile(path):
        raise Unusable(f"{flag}: there is no file '{os.path.basename(path)}'. Check its name.")
    try:
        if _unpacked_size(path) > MOST_MIB << 20:
            raise Unusable(f"{flag}: is over the limit of {MOST_MIB} MiB. Give a smaller batch.")
        stored = np.load(path)
        arrays = {"arr_0": stored} if isinstance(stored, np.ndarray) else dict(stored)
    except (OSError, ValueError, EOFError, MemoryError, zipfile.BadZipFile):
        arrays = {}
    if not arrays or not all(isinstance(array, np.ndarray) for array in arrays.values()):
        raise Unusable(
            f"{flag}: is no .npz or .npy file of plain arrays. "
            "Save it as in numpy.savez('file.npz', name=array)."
        )
    return arrays


def _unpacked_size(path: str) -> int:
    if not zipfile.is_zipfile(path):
        return os.path.getsize(path)
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())
