import pytest

from tests.appliance.rig import isolated
from tests.webui.visitors import chromium, served


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with isolated(tmp_path_factory.mktemp("site")) as (data, _), served(data) as site:
        yield site
