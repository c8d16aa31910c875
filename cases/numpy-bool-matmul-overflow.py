# /// script
# dependencies = ["numpy==1.17.2"]
#
# [tool.fixedin]
# title = "A boolean matrix product overflows at 256 matches"
# issue = "https://github.com/numpy/numpy/issues/14439"
# signature = 'AssertionError: rows sharing 256 tags'
# images = ["numpy-old"]
# optional = true
# ///
"""A boolean matrix product is True if any pair matches, however many pairs do."""

import numpy as np

row = np.random.RandomState(0).permutation(300) < 256
tags = np.array([row, row, ~row])
overlap = tags @ tags.T
assert not overlap[:2, 2].any(), "disjoint rows reported as overlapping"
assert overlap[:2, :2].all(), "rows sharing 256 tags reported as disjoint"
