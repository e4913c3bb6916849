import json
import os
import re
import socket
import subprocess
import sys
import time
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

import pytest

from appliance.system.selftest import SPECIMENS
from tests.scanner.pnm import no_scanner


@pytest.fixture(scope="module")
def samehand(wheel, tmp_path_factory):
    """The command in a fresh environment that holds only what the wheel asks for, and nothing that was compiled."""
    environment = tmp_path_factory.mktemp("environment")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin/python", "--quiet"]
    subprocess.run([*pip, "install", "--only-binary=:all:", "--no-compile", wheel], check=True)
    assert not list(environment.glob("lib/*/site-packages/torch"))
    return environment / "bin/samehand"


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    no_scanner(tmp_path, monkeypatch)
    places = {"SAMEHAND_DATA": str(tmp_path / "data"), "SAMEHAND_KEY": str(tmp_path / "key"), "PYTHONPATH": ""}
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    return {"cwd": tmp_path, "env": os.environ | places}


def test_the_wheel_compares_and_reports(samehand, elsewhere):
    pair = [SPECIMENS / "latin-same.png", SPECIMENS / "latin-known.png"]
    printed = subprocess.check_output([samehand, "compare", *pair, "--json", "--report", "case.pdf"], **elsewhere)
    assert json.loads(printed)["log10_lr"] > 0
    assert (elsewhere["cwd"] / "case.pdf").read_bytes().startswith(b"%PDF")


def test_the_wheel_serves_its_pages_and_their_assets(samehand, elsewhere):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def fetch(path):
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}{path}") as response:
            return response.read()

    with subprocess.Popen([samehand, "serve", "--port", str(port)], **elsewhere) as server:
        try:
            deadline, page = time.monotonic() + 90, None
            while page is None:
                assert server.poll() is None and time.monotonic() < deadline
                try:
                    page = fetch("/").decode()
                except URLError:
                    time.sleep(0.3)
            assets = re.findall(r'(?:href|src)="(/[^"]+\.(?:css|js))', page)
            assert assets and all(map(fetch, assets))
        finally:
            server.terminate()
