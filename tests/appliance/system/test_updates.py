import os
import platform
from dataclasses import replace

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from appliance.system.updates.bundle import BadUpdate, write_bundle
from appliance.system.updates.installer import Installer
from scanner.errors import SamehandError

KEY = Ed25519PrivateKey.generate()


class Service:
    """Stands in for systemd. Version 3 migrates the store and then fails to start."""

    def __init__(self, root):
        self.root, self.running = root, "1.0"

    def __call__(self, verb):
        self.running = Installer(self.root).version() if verb == "start" else None
        if self.running == "3.0":
            (self.root / "var/lib/samehand/data/store").write_text("migrated")
            self.running = None
        return verb == "stop" or self.running is not None


@pytest.fixture
def device(tmp_path):
    root = tmp_path / "device"
    files = {
        "opt/samehand/VERSION": b"1.0\n",
        "var/lib/samehand/data/store": b"cases",
        "etc/samehand/update-keys/a.pem": KEY.public_key().public_bytes(
            Encoding.PEM, PublicFormat.SubjectPublicKeyInfo
        ),
    }
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True)
        (root / name).write_bytes(content)
    return Installer(root, Service(root), user=None)


@pytest.fixture
def bundle(tmp_path):
    def make(version, self_test="", key=KEY, machine=None):
        release = tmp_path / f"release-{version}"
        system = release / "common/appliance/system"
        system.mkdir(parents=True, exist_ok=True)
        for path in (system.parent / "__init__.py", system / "__init__.py", system / "precompile.py"):
            path.touch()
        (system / "selftest.py").write_text(self_test)
        (release / "VERSION").write_text(version)
        write_bundle(release, version, machine or platform.machine(), key, tmp_path / f"{version}.samehand-update")
        return tmp_path / f"{version}.samehand-update"

    return make


def assert_whole(device, version):
    assert device.version() == device.service.running == version
    assert [path.read_text() for path in device.state.rglob("store")] == ["cases"]
    assert len(list(device.state.glob("releases/*"))) == (version != "1.0")


def test_good_updates_follow_one_another(device, bundle):
    for version in ("1.9", "1.10"):
        assert device.install(bundle(version)) == version
        assert_whole(device, version)
    assert "Updated to version 1.10" in device.outcome.read_text()


def test_an_update_changed_at_any_byte_or_cut_at_any_length_is_refused(device, bundle):
    path = bundle("2.0")
    good = path.read_bytes()
    places = range(0, len(good), 13)
    changed = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in places]
    for content in [*changed, *(good[:at] for at in places), good + b"x"]:
        path.write_bytes(content)
        with pytest.raises(BadUpdate):
            device.install(path)
        assert_whole(device, "1.0")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"version": "2.0", "key": Ed25519PrivateKey.generate()}, "not signed"),
        ({"version": "2.0", "machine": "riscv64"}, "riscv64"),
        ({"version": "0.9"}, "newer"),
        ({"version": "2.0", "self_test": "raise SystemExit('wrong answer')"}, "self-test .wrong answer"),
        ({"version": "3.0"}, "did not start"),
    ],
)
@pytest.mark.parametrize("running", ["1.0", "1.5"])
def test_a_bad_update_leaves_the_old_version_running_and_the_data_whole(device, bundle, fault, message, running):
    if running != "1.0":
        device.install(bundle(running))
    with pytest.raises(BadUpdate, match=message):
        device.install(bundle(**fault))
    assert_whole(device, running)
    assert "Not updated" in device.outcome.read_text()


def test_without_a_key_nothing_is_trusted(device, bundle):
    (device.root / "etc/samehand/update-keys/a.pem").write_text("not a key")
    with pytest.raises(BadUpdate, match="No update key"):
        device.install(bundle("2.0"))


def test_two_updates_cannot_run_at_once(device, bundle):
    def service(verb):
        with pytest.raises(SamehandError, match="Another update"):
            device.install(bundle("4.0"))
        return device.service(verb)

    assert replace(device, service=service).install(bundle("2.0")) == "2.0"


@pytest.mark.parametrize("cut_at", range(5))
def test_power_lost_at_any_step_of_a_failing_update_ends_in_the_old_version(device, bundle, cut_at):
    failing, moves = bundle("3.0"), iter(range(99))

    class Doomed(Installer):
        def _move(self, source, target):
            super()._move(source, target)
            if next(moves) == cut_at:
                os._exit(9)

    if not (child := os.fork()):
        try:
            Doomed(device.root, device.service, None).install(failing)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    device.recover()
    device.service("start")
    assert_whole(device, "1.0")
