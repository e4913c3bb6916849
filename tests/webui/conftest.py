import pytest

from tests.appliance.rig import isolate, isolated, switched_on
from tests.webui.visitors import add_users, chromium, served
from webui.app import create_app


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with isolated(tmp_path_factory.mktemp("site")) as (data, _), served(data) as site:
        yield site


@pytest.fixture
def data(tmp_path, monkeypatch):
    data = isolate(tmp_path, monkeypatch)
    data.mkdir()
    (data / "settings.toml").write_text("[scanner]\ndevice = 'none'")
    return data


@pytest.fixture
def station(data):
    with switched_on(data) as station:
        yield station


@pytest.fixture
def tokens(station):
    return add_users(station.service.store)


@pytest.fixture
def app(station, tokens):
    return create_app(station)


@pytest.fixture
def packaged(data, monkeypatch):
    monkeypatch.delenv("SAMEHAND_KEY")
    monkeypatch.setenv("SAMEHAND_APPLIANCE", "1")
