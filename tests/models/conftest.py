"""These tests run real runtimes from the index, so they share one cache."""

import shutil

import pytest
from support.labs import TestLab
from support.models import write_models


@pytest.fixture(scope="session")
def models_cache(seed):
    """All workers use it, as several labs may."""
    return seed[0].with_name("models-cache")


@pytest.fixture(scope="session")
def model_files(tmp_path_factory, models_cache, seed):
    lab = TestLab(tmp_path_factory.mktemp("writing") / "lab", models_cache)
    return write_models(lab, "docker" if seed[1]["bwrap"] else "bwrap")


@pytest.fixture
def lab(tmp_path, models_cache, model_files):
    """A folder with every model of support/models.py."""
    lab = TestLab(tmp_path / "lab", models_cache)
    for name, content in model_files.items():
        lab.write(name, content)
    yield lab
    shutil.rmtree(lab.root)
