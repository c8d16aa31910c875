# /// script
# requires-python = "==3.12.*"
# dependencies = ["six==1.15.0"]
#
# [tool.fixedin]
# title = "What the importer offers"
# compare = "output"
# atol = 1e-5
# images = ["six"]
# ///
import six

print(hasattr(six._importer, "find_spec"), 0.5)
