"""The outside world: package indexes, uv, conda-forge and downloads."""
