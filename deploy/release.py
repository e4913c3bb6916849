"""A release: samehand and every library that it needs, unpacked for one architecture.

VERSION
common/         what serves every Python
python3.11/     what serves only that of Debian bookworm
python3.13/     and only that of trixie
"""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

PROJECT = Path(__file__).parents[1]
PYTHONS = {"bookworm": "3.11", "trixie": "3.13"}
MACHINES = {"arm64": "aarch64", "amd64": "x86_64"}
GLIBC_MINORS = range(17, 37)
"""Up to that of bookworm."""


def _pip(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "pip", "-q", "--disable-pip-version-check", *map(str, arguments)], check=True)


def build_wheel(folder: Path) -> Path:
    _pip("wheel", "--no-deps", "--wheel-dir", folder, PROJECT)
    return next(folder.glob("samehand-*.whl"))


def version_of(wheel: Path) -> str:
    return wheel.name.split("-")[1]


def build_release(wheel: Path, architecture: str, release: Path, suites: Sequence[str] = tuple(PYTHONS)) -> None:
    machine = MACHINES[architecture]
    tags = [f"manylinux2014_{machine}", *(f"manylinux_2_{minor}_{machine}" for minor in GLIBC_MINORS)]
    with tempfile.TemporaryDirectory() as name:
        folders = [Path(name) / f"python{PYTHONS[suite]}" for suite in suites]
        for suite, folder in zip(suites, folders, strict=True):
            target = ["--python-version", PYTHONS[suite], *(f"--platform={tag}" for tag in tags)]
            _pip("download", "--only-binary=:all:", *target, "--dest", folder, wheel)
        shared = set.intersection(*({file.name for file in folder.iterdir()} for folder in folders))
        for folder in folders:
            for file in folder.iterdir():
                if file.name not in shared or folder == folders[0]:
                    _unpack(file, release / ("common" if file.name in shared else folder.name))
    (release / "VERSION").write_text(f"{version_of(wheel)}\n")


def _unpack(wheel: Path, folder: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder, [name for name in archive.namelist() if "/tests/" not in name])
    for extra in [*folder.glob("*.data/purelib"), *folder.glob("*.data/platlib")]:
        shutil.copytree(extra, folder, dirs_exist_ok=True)
        shutil.rmtree(extra)
