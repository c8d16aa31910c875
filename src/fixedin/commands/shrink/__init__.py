"""`shrink`: from a whole model to the few nodes that fail, and the optimizer to blame."""
