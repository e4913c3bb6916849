"""The short form of tests.benchmarks.arm64: the package is unpacked, not installed, and each Pi gets one pair.

The text goes to the Pi 5, whose int8 instructions are emulated four times as fast.
"""

import subprocess

import pytest

from appliance.system.selftest import SPECIMENS
from deploy.package import RELEASE, build_deb
from deploy.release import build_release
from tests.deploy.emulation import answers, unpack_python


@pytest.fixture(scope="module")
def root(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm64")
    build_release(wheel, "arm64", folder / "tree" / RELEASE, ["bookworm"])
    unpack_python("bookworm", folder / "root")
    subprocess.run(["dpkg-deb", "--extract", build_deb(folder / "tree", "arm64", folder), folder / "root"], check=True)
    return folder / "root"


@pytest.mark.parametrize(("pi", "name", "options"), [("Pi 5", "latin", []), ("Pi 4", "signature", ["--signature"])])
def test_a_pi_gives_the_same_answer(root, pi, name, options):
    pair = SPECIMENS / f"{name}-same.png", SPECIMENS / f"{name}-known.png"
    (here,), (there,) = (answers(root, "bookworm", machine, [[*pair, *options]]) for machine in (None, pi))
    assert (there["opinion"], there["model"]) == (here["opinion"], here["model"])
    assert there["log10_lr"] == pytest.approx(here["log10_lr"], abs=0.05)
    assert there["sources"] == pytest.approx(here["sources"], abs=0.05)
