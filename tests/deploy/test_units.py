import re
import shutil
import subprocess
from pathlib import Path

from deploy.release import PROJECT

FILES = PROJECT / "deploy/root"
UNITS = "usr/lib/systemd/system"


def test_systemd_finds_nothing_wrong_with_the_units(tmp_path):
    shutil.copytree(FILES, tmp_path, dirs_exist_ok=True)
    names = [path.name.replace("@", "@sda1") for path in (FILES / UNITS).iterdir() if path.is_file()]
    shutil.copytree("/lib/systemd/system", tmp_path / UNITS, symlinks=True, dirs_exist_ok=True, ignore=lambda *_: names)
    (tmp_path / "bin").mkdir()
    for program in ("sh", "umount"):
        shutil.copy(Path("/bin") / program, tmp_path / "bin")
    command = ["systemd-analyze", "verify", f"--root={tmp_path}", "--recursive-errors=no", *names]
    verdict = subprocess.run(command, capture_output=True, text=True)
    assert (verdict.returncode, verdict.stdout + verdict.stderr) == (0, "")


def test_the_service_is_hardly_exposed():
    command = ["systemd-analyze", "security", "--offline=true", FILES / UNITS / "samehand.service"]
    exposure = re.search(r"exposure level for \S+ ([\d.]+)", subprocess.check_output(command, text=True))
    assert float(exposure[1]) <= 3.0


def test_the_image_has_each_package_that_the_deb_needs_and_a_network_activator():
    """The layer installs the .deb with dpkg, which fetches nothing."""
    layer = (PROJECT / "deploy/image/layer/samehand.yaml").read_text()
    depends = re.search(r"Depends: (.*)", (FILES / "DEBIAN/control").read_text())[1]
    from_other_layers = {"python3.11", "libc6", "libstdc++6", "systemd", "zlib1g"}
    needed = {each.split()[0] for each in depends.split(",")} - from_other_layers
    assert {"tzdata", "util-linux-extra"} <= needed <= set(re.findall(r"(?m)^    - (\S+)$", layer))
    assert "# X-Env-Layer-Provides: network-activator\n" in layer


def test_the_scripts_are_executable_and_parse():
    scripts = [path for path in FILES.rglob("*") if path.is_file() and path.read_bytes().startswith(b"#!/bin/sh")]
    assert len(scripts) >= 7
    for script in scripts:
        assert script.stat().st_mode & 0o111
        subprocess.run(["sh", "-n", script], check=True)
