# /// script
# dependencies = ["numpy==2.0.2"]
#
# [tool.fixedin]
# title = "Drawing from a very steep Zipf distribution never returns"
# issue = "https://github.com/numpy/numpy/issues/9829"
# signature = 'drawing\ntimed out'
# timeout = 10
# images = ["numpy"]
# optional = true
# ///
"""With a very steep exponent every Zipf draw is 1, and drawing should be instant."""

import numpy as np

print("drawing")  # so that a slow start is never taken for the hang
draws = np.random.default_rng(0).zipf(2500.0, size=3)
assert draws.tolist() == [1, 1, 1], draws
