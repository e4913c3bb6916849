"""The short form of tests.benchmarks.arm64: the package is unpacked, not installed, and the pairs are specimens.

The text goes to the Pi 5, whose int8 instructions are emulated four times as fast.
"""

import subprocess

import pytest

from appliance.system.selftest import SHARE_TOLERANCE, SPECIMENS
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


def pair(name, role):
    return [SPECIMENS / f"{name}-{role}.png", SPECIMENS / f"{name}-known.png", *["--signature"] * (name == "signature")]


@pytest.mark.parametrize(
    ("pi", "pairs"), [("Pi 4", [pair("signature", "same")]), ("Pi 5", [pair("latin", "same"), pair("arabic", "other")])]
)
def test_a_pi_gives_the_same_answers(root, pi, pairs):
    for here, there in zip(*(answers(root, "bookworm", machine, pairs) for machine in (None, pi)), strict=True):
        assert (there["opinion"], there["model"]) == (here["opinion"], here["model"])
        assert there["log10_lr"] == pytest.approx(here["log10_lr"], abs=0.05)
        # A ratio at its bound would agree anyway, and the self-test at each start goes by the shares too.
        assert there["sources"] == pytest.approx(here["sources"], abs=SHARE_TOLERANCE / 2)
