import pytest
from argon2 import PasswordHasher, profiles
from jinja2 import FileSystemBytecodeCache

from appliance.work import jobs
from appliance.workers import Workers
from tests.appliance.rig import isolate, isolated, switched_on
from tests.webui.visitors import add_users, chromium, served
from webui.app import create_app


def remembering_pages(call):
    """Wrap `Workers.call` so that each analysis is offered the pages of all earlier ones, as an edit's is."""
    analysed = {}

    def remembering(workers, function, *arguments, feed=None, cancel=None):
        if function is not jobs.extract:
            return call(workers, function, *arguments, feed=feed, cancel=cancel)
        up_to_edits = arguments[: 3 if feed is None else 2]
        extraction = call(workers, function, *up_to_edits, dict(analysed), feed=feed, cancel=cancel)
        analysed.update(extraction.by_page)
        return extraction

    return remembering


@pytest.fixture(scope="session")
def savings(tmp_path_factory):
    """A page is analysed once and a template compiled once for all stations, and passwords are hashed cheaply."""
    return {
        "appliance.workers.Workers.call": remembering_pages(Workers.call),
        "flask.Flask.jinja_options": {"bytecode_cache": FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))},
        "appliance.store.users._hasher": PasswordHasher.from_parameters(profiles.CHEAPEST),
    }


@pytest.fixture(scope="module", autouse=True)
def with_savings(savings):
    """They are undone after each file, so that they reach no other package's tests."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        for target, replacement in savings.items():
            monkeypatch.setattr(target, replacement)
        yield


@pytest.fixture(scope="session")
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
