"""USB sticks as real mounts, in a mount namespace of the test's own. Each is a small tmpfs."""

import os
import subprocess
import sys

import pytest

from deploy.release import PROJECT

SAVE = """
import os, sys
from appliance.system import media
from scanner.errors import SamehandError
try:
    print(media.save_to_stick("case.pdf", bytes(int(sys.argv[1]))))
except SamehandError as error:
    print(error)
print(sorted(name for _, _, names in os.walk("/media") for name in names))
"""


def with_own_media(script, *arguments, **environment):
    private = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-ec"]
    prepared = f"mount -t tmpfs none /media; mkdir /media/samehand; {script}"
    environment = os.environ | {"SAMEHAND_APPLIANCE": "1", "SAMEHAND_MEDIA": ""} | environment
    return subprocess.check_output([*private, prepared, "sh", *arguments], env=environment, text=True).splitlines()


@pytest.mark.parametrize(
    ("options", "size", "said", "files"),
    [
        ("rw", 1000, "/media/samehand/sda1/case.pdf", ["case.pdf"]),
        ("rw", 100_000, "No space left", []),
        ("ro", 1000, "Read-only", []),
        (None, 1000, "No USB stick", []),
    ],
)
def test_a_report_is_saved_whole_on_a_mounted_stick_or_nowhere(options, size, said, files):
    mount = f"mount -t tmpfs -o size=64k,{options} none /media/samehand/sda1" if options else "true"
    script = f'mkdir /media/samehand/sda1 /media/samehand/sdb1; {mount}; exec "$@"'
    outcome, left = with_own_media(script, sys.executable, "-c", SAVE, str(size))
    assert said in outcome
    assert left == str(files)


@pytest.mark.parametrize(("mounted_at", "is_stick"), [("", True), ("/", False), ("/boot/firmware", False)])
def test_the_disk_that_the_system_runs_from_is_no_stick(tmp_path, mounted_at, is_stick):
    programs = {
        "lsblk": f'case "$*" in *PKNAME*) echo sda ;; *MOUNTPOINTS*/dev/sda) echo {mounted_at} ;; esac',
        "id": "echo 990",
        "mount": 'echo "$@"',
    }
    for name, body in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    mounts = with_own_media('PATH="$1:$PATH" "$2" sda3', tmp_path, PROJECT / "deploy/root/usr/lib/samehand/mount-stick")
    options = "nosuid,nodev,noexec,noatime,umask=077,uid=990,gid=990"
    assert mounts == [f"-t vfat,exfat -o {options} /dev/sda3 /media/samehand/sda3"] * is_stick
