import importlib

import six


def moves(by_attribute):
    return six.moves if by_attribute else importlib.import_module("six.moves")
