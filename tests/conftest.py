import os
import shutil
from pathlib import Path

import pytest

CORPUS = os.environ.get("SAMEHAND_CORPUS")
LONGEST = ("test_trials.py", "test_rebuild.py")
"""These files start first, so that no core is left to finish one alone."""


@pytest.fixture(scope="session")
def corpus():
    return Path(CORPUS).resolve()


def pytest_collection_modifyitems(config, items):
    left_out = [] if CORPUS else [item for item in items if item.get_closest_marker("corpus")]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]
    items.sort(key=lambda item: item.path.name not in LONGEST)


def pytest_terminal_summary(terminalreporter):
    if not CORPUS:
        terminalreporter.write_line("Tests on the corpus were left out: set SAMEHAND_CORPUS to its folder to run them.")


@pytest.fixture
def own_weights(tmp_path, monkeypatch):
    """A copy of the shipped weights that is in use for this test alone. Call `forget_weights` after changing it."""
    from models.manifest import forget_weights
    from models.runtime import weights_folder

    folder = shutil.copytree(weights_folder(), tmp_path / "weights")
    monkeypatch.setenv("SAMEHAND_WEIGHTS", str(folder))
    forget_weights()
    yield folder
    forget_weights()
