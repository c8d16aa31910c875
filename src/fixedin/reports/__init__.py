"""Results as people and programs read them. Nothing here runs a case."""
