import pytest

from appliance.store import vault
from tests.appliance.rig import isolate


@pytest.fixture
def data(tmp_path, monkeypatch):
    return isolate(tmp_path, monkeypatch)


@pytest.fixture
def store(data):
    with vault.open_unattended(data) as store:
        yield store
