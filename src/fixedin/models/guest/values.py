"""Arrays as the steps store them, and how far two are apart."""

from typing import Any, Dict, List, NamedTuple, Optional

import numpy as np

Array = Any
Feeds = Dict[str, Array]


class Tolerance(NamedTuple):
    rtol: float
    atol: float
    may_miss: int = 0  # how many values may be further off, as where rounding flips an ArgMax


def read_arrays(path: str) -> List[Array]:
    """They are stored by position, since a model's names need not suit a zip file."""
    with np.load(path) as stored:
        return [stored["arr_{}".format(number)] for number in range(len(stored.files))]


def as_array(value: Any) -> Array:
    """Returns a copy of an output. A sequence or a map becomes the row of its values."""
    if value is None:
        return np.zeros(0)
    if isinstance(value, dict):
        return np.array([value[key] for key in sorted(value)])
    if isinstance(value, (list, tuple)):
        return np.concatenate([as_array(item).ravel() for item in value] or [np.zeros(0)])
    array = np.array(value)
    return array.astype(str) if array.dtype == object else array


def is_text(array: Array) -> bool:
    return array.dtype.kind in "SU"


def have_one_shape(got: Array, expected: Array) -> bool:
    """Old OpenCV has no arrays of under two dimensions, and others drop or add a size of 1."""
    if got.size == expected.size == 0:
        return True
    return bool(got.squeeze().shape == expected.squeeze().shape)


def distances(got: Array, expected: Array) -> Array:
    """A NaN is infinitely far from any number, and at no distance from another NaN."""
    got, expected = got.ravel(), expected.ravel()
    if is_text(got) or is_text(expected):
        return np.where(got.astype(str) == expected.astype(str), 0, np.inf)
    got, expected = got.astype(np.float64), expected.astype(np.float64)
    with np.errstate(all="ignore"):
        apart = np.abs(got - expected)
    apart[np.isnan(apart)] = np.inf
    apart[(got == expected) | (np.isnan(got) & np.isnan(expected))] = 0
    return apart


def magnitudes(array: Array) -> Array:
    """Text, NaN and infinity count as 0."""
    if is_text(array):
        return np.zeros(array.size)
    sizes = np.abs(array.ravel().astype(np.float64))
    return np.where(np.isfinite(sizes), sizes, 0)


def largest(values: Array) -> float:
    return float(values.max()) if values.size else 0.0


def count_missed(got: Array, expected: Array, tolerance: Tolerance) -> int:
    limits = tolerance.atol + tolerance.rtol * magnitudes(expected)
    return int((distances(got, expected) > limits).sum())


def mismatch(got: Array, expected: Array, tolerance: Tolerance) -> Optional[str]:
    """Returns the end of a sentence about the output, or None if it is close enough."""
    if not have_one_shape(got, expected):
        return "has the shape {}, and not {}".format(got.shape, expected.shape)
    missed = count_missed(got, expected, tolerance)
    if missed <= tolerance.may_miss:
        return None
    worst = largest(distances(got, expected))
    if np.isinf(worst):
        kind = "other text" if is_text(expected) else "a NaN or an infinity"
        return "is off in {} of {} values, some by {}".format(missed, expected.size, kind)
    return "is off by up to {:.2g}, where its largest value is {:.2g}".format(
        worst, largest(magnitudes(expected))
    )
