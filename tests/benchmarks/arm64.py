"""Installs the package in an emulated arm64 Debian, compares real pairs as a Pi 4 and a Pi 5, and removes it again.

Needs root, Linux 6.7 or later, and SAMEHAND_CORPUS with the trial lists beside it.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from appliance.batch.lists import Listing
from deploy.release import PYTHONS
from tests.deploy.emulation import PAIRS, PIS, answers, mmdebstrap

TOLERANCE = 0.05
# QEMU is registered for arm64 programs inside a namespace of our own, which leaves the host as it was.
IN_NAMESPACE = """
mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
cat /usr/lib/binfmt.d/qemu-aarch64.conf > /proc/sys/fs/binfmt_misc/register
exec "$@"
"""


def as_arm64(*command):
    """With every user id mapped, because installing creates users."""
    inner = ["unshare", "--mount", "sh", "-ec", IN_NAMESPACE, "sh", *map(str, command)]
    waiting = ["unshare", "--user", "sh", "-c", 'echo; read _; exec "$@"', "sh", *inner]
    plain = {name: value for name, value in os.environ.items() if not name.startswith(("OPENBLAS", "SAMEHAND"))}
    with subprocess.Popen(waiting, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=plain) as child:
        child.stdout.readline()
        for name in ("uid_map", "gid_map"):
            Path(f"/proc/{child.pid}/{name}").write_text("0 0 65536")
        printed = child.communicate("\n")[0]
    if child.returncode:
        sys.exit(f"{printed}\n{command} failed")
    return printed


def install(suite, root, deb, kit):
    base = [
        "--variant=apt",
        "--mode=root",
        "--include=python3,systemd,udev",
        "--skip=output/dev,setup/mknod,check/qemu",
    ]
    as_arm64(*mmdebstrap(suite, root, *base))
    subprocess.run(["cp", "-r", kit or deb, root / "tmp"], check=True)
    how = ["sh", f"/tmp/{kit.name}/install.sh"] if kit else ["dpkg", "--install", f"/tmp/{deb.name}"]
    in_root(root, *how)
    assert (root / "etc/systemd/system/multi-user.target.wants/samehand.service").is_symlink()
    print(suite, "installed:", in_root(root, "samehand", "--version").strip(), flush=True)


def in_root(root, *command):
    script = 'mount --rbind /dev "$0/dev"; mount --rbind /proc "$0/proc"; exec chroot "$0" "$@"'
    return as_arm64("sh", "-ec", script, root, *command)


def real_pairs(count):
    """Rows of each kind, by one writer and by two in turn."""
    trials = Path(os.environ["SAMEHAND_CORPUS"]).resolve().parent / "trials"
    for kind, name in PAIRS.items():
        rows = list(Listing(trials / f"{name}.csv", ("questioned", "known", "same")))
        for number in range(count):
            row = [row for row in rows if row.text("same") == str(1 - number % 2)][number * 7]
            yield kind, [*row.files("questioned"), *row.files("known"), *["--signature"] * (kind == "signature")]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("deb", type=Path)
    parser.add_argument("suite", choices=PYTHONS)
    parser.add_argument("--kit", type=Path, help="install from this folder of deploy/kit.sh")
    parser.add_argument("--pairs", type=int, default=2, help="of each kind")
    options = parser.parse_args()
    agreed = True
    with tempfile.TemporaryDirectory() as name:
        root = Path(name) / "root"
        install(options.suite, root, options.deb, options.kit)
        for kind, arguments in real_pairs(options.pairs):
            for pi in PIS:
                here, there = answers(root, options.suite, pi, *arguments)
                agreed &= here["opinion"] == there["opinion"] and abs(here["log10_lr"] - there["log10_lr"]) <= TOLERANCE
                print(f"{pi} {kind:<10} here {here['log10_lr']:+.3f}  emulated {there['log10_lr']:+.3f}", flush=True)
        kept = root / "var/lib/samehand/data/store"
        kept.parent.mkdir(exist_ok=True)
        kept.touch()
        in_root(root, "dpkg", "--purge", "samehand")
        assert kept.exists() and not (root / "opt/samehand").exists()
        print("Purged, and the data was kept.")
    sys.exit(0 if agreed else "The answers differ.")


if __name__ == "__main__":
    main()
