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
from tests.deploy.emulation import PIS, answers, mmdebstrap

TOLERANCE = 0.05
SHORT_LISTS = ("latin-word", "arabic-line", "sig-cedar-single")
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


def bootstrap(suite, root, *packages):
    include = ",".join(["--include=python3,systemd,udev", *packages])
    options = "--variant=apt", "--mode=root", include, "--skip=output/dev,setup/mknod,check/qemu,chroot/mount"
    # On bookworm a kernel does not install without /proc.
    proc = '--essential-hook=mount --rbind /proc "$1/proc"', '--customize-hook=umount --lazy "$1/proc"'
    as_arm64(*mmdebstrap(suite, root, *options, *proc))


def install(root, package):
    """From a .deb, or from a folder of deploy/kit.sh."""
    inside = f"/tmp/{package.name}"
    subprocess.run(["cp", "-r", package, root / "tmp"], check=True)
    in_root(root, *(["sh", f"{inside}/install.sh"] if package.is_dir() else ["dpkg", "--install", inside]))
    in_root(root, "rm", "-r", inside)
    assert (root / "etc/systemd/system/multi-user.target.wants/samehand.service").is_symlink()
    print("Installed:", in_root(root, "samehand", "--version").strip(), flush=True)


def in_root(root, *command):
    script = 'mount --rbind /dev "$0/dev"; mount --rbind /proc "$0/proc"; exec chroot "$0" "$@"'
    return as_arm64("sh", "-ec", script, root, *command)


def real_pairs(names, count):
    """Rows of each trial list, by one writer and by two in turn."""
    trials = Path(os.environ["SAMEHAND_CORPUS"]).resolve().parent / "trials"
    for name in names:
        rows = list(Listing(trials / f"{name}.csv", ("questioned", "known", "same")))
        for number in range(count):
            row = [row for row in rows if row.text("same") == str(1 - number % 2)][number * 7]
            yield name, [*row.files("questioned"), *row.files("known"), *["--signature"] * name.startswith("sig")]


def agrees(root, suite, names, count, pis):
    kinds, comparisons = zip(*real_pairs(names, count), strict=True)
    expected, agreed = answers(root, suite, None, comparisons), True
    for pi in pis:
        for kind, here, there in zip(kinds, expected, answers(root, suite, pi, comparisons), strict=True):
            gap = abs(here["log10_lr"] - there["log10_lr"])
            agreed &= here["opinion"] == there["opinion"] and gap <= TOLERANCE
            # A ratio at its bound would agree anyway, so the sources' shares are shown too.
            share = max(abs(here["sources"][name] - there["sources"][name]) for name in here["sources"])
            print(f"{pi} {kind:<18} {here['log10_lr']:+.3f}  gap {gap:.3f}  in a source {share:.3f}", flush=True)
    return agreed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path, help="a .deb, or a folder of deploy/kit.sh")
    parser.add_argument("suite", choices=PYTHONS)
    parser.add_argument("--pairs", type=int, default=2, help="from each list")
    parser.add_argument("--lists", nargs="+", default=SHORT_LISTS, help="a page takes minutes on an emulated Pi 4")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        root = Path(name) / "root"
        bootstrap(options.suite, root)
        install(root, options.package)
        agreed = agrees(root, options.suite, options.lists, options.pairs, PIS)
        kept = root / "var/lib/samehand/data/store"
        kept.parent.mkdir(exist_ok=True)
        kept.touch()
        in_root(root, "dpkg", "--purge", "samehand")
        assert kept.exists() and not (root / "opt/samehand").exists()
        print("Purged, and the data was kept.")
    sys.exit(0 if agreed else "The answers differ.")


if __name__ == "__main__":
    main()
