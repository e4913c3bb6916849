"""An arm64 Debian root under QEMU, with the processor of a Pi 4 or a Pi 5."""

import json
import os
import subprocess
import sys

from deploy.release import PYTHONS

BASIC = "fp asimd evtstrm crc32 cpuid"
PIS = {
    "Pi 4": ("cortex-a72", "0xd08", BASIC),
    "Pi 5": ("cortex-a76", "0xd0b", f"{BASIC} aes pmull sha1 sha2 atomics fphp asimdhp asimdrdm lrcpc dcpop asimddp"),
}
COMPARE_EACH = """
import json, sys, appliance.cli
for arguments in json.loads(sys.argv[1]):
    assert appliance.cli.main(["compare", "--json", *arguments]) == 0
    print(end="\\0")
"""
"""In one process, because loading the libraries is what emulation makes slowest."""


def mmdebstrap(suite, root, *options):
    source = f"deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian {suite} main"
    return ["mmdebstrap", "--quiet", "--arch=arm64", *options, suite, str(root), source]


def unpack_python(suite, root):
    """Only unpacked, which needs no emulation and no root."""
    packages = "--include=python3-minimal,libpython3-stdlib,libstdc++6"
    subprocess.run(mmdebstrap(suite, root, "--variant=extract", "--mode=chrootless", packages), check=True)


def emulated(root, suite, pi, *arguments):
    """What Python prints, run with the release in the root's /opt/samehand."""
    cpu, part, features = PIS[pi]
    # LiteRT chooses its kernels by what this file says.
    (root / "proc").mkdir(exist_ok=True)
    (root / "proc/cpuinfo").write_text(
        "".join(
            f"processor\t: {core}\nFeatures\t: {features}\nCPU implementer\t: 0x41\nCPU architecture: 8\n"
            f"CPU variant\t: 0x0\nCPU part\t: {part}\nCPU revision\t: 3\n\n"
            for core in range(os.cpu_count())
        )
    )
    python, release = f"python{PYTHONS[suite]}", root / "opt/samehand"
    environment = {
        "PYTHONPATH": f"{release / python}:{release / 'common'}",
        "SAMEHAND_DATA": str(root / "tmp/data"),
        "LANG": "C.UTF-8",
    }
    command = ["qemu-aarch64-static", "-cpu", cpu, "-L", root, root / "usr/bin" / python, "-P", "-s", *arguments]
    return subprocess.run(command, env=environment, cwd=root, check=True, stdout=subprocess.PIPE, text=True).stdout


def answers(root, suite, pi, comparisons):
    """What `compare` says to each list of arguments, on an emulated Pi or, without one, on this machine."""
    command = ["-c", COMPARE_EACH, json.dumps(comparisons, default=str)]
    if pi:
        printed = emulated(root, suite, pi, *command)
    else:
        printed = subprocess.check_output(
            [sys.executable, *command], env=os.environ | {"SAMEHAND_DATA": str(root / "tmp/data")}, text=True
        )
    return [json.loads(answer) for answer in printed.split("\0")[:-1]]
