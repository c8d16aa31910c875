# /// script
# requires-python = "==3.12.*"
# dependencies = ["six==1.15.0", "idna"]
#
# [tool.fixedin]
# title = "six.moves cannot be imported from on Python 3.12"
# signature = "No module named 'six.moves'"
# as_of = "2024-06-01"
# ///
from six.moves import range

assert list(range(2)) == [0, 1]
