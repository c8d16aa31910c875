"""Running trials: from a placed case to its verdict."""
