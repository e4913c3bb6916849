"""A day in the life of the packaged appliance, under real systemd on an emulated arm64 computer.

It takes a kit built with an update key, and an update of a later version. It needs what tests.benchmarks.arm64 needs,
and qemu-system-arm, dosfstools and mtools.
"""

import argparse
import json
import re
import tempfile
import time
from pathlib import Path

from deploy.release import PYTHONS
from tests.benchmarks.arm64 import bootstrap, in_root, install
from tests.deploy.machine import Machine

SITE = "http://127.0.0.1:8080"
CURL = "curl -sS --fail-with-body -b /run/cookies -c /run/cookies"
TOKEN = '-H "Authorization: Bearer $(cat /root/token)"'
PASSWORD = "not-a-default-password"
SPECIMENS = "/opt/samehand/common/appliance/system/specimens"
PAGE_COLOURS = 300
"""A console, or a browser that has drawn nothing yet, shows fewer."""
SYSTEM = "systemd-sysv", "dbus", "kmod", "curl", "iproute2", "tiny-initramfs", "linux-image-arm64"
INITRD = "mktirfs -o /boot/initrd.img-$0 -m no --include-modules=virtio_pci,virtio_blk,ext4 $0"


def prepare(root):
    """SANE's pnm backend is the scanner, and scans a specimen. Emulation is slow, so the kiosk waits for its step."""
    units = root / "etc/systemd/system"
    (units / "samehand-kiosk.service").symlink_to("/dev/null")
    (units / "samehand.service.d").mkdir()
    (units / "samehand.service.d/slow.conf").write_text("[Service]\nTimeoutStartSec=3000\n")
    in_root(root, "sh", "-c", INITRD, next((root / "lib/modules").iterdir()).name)
    (root / "etc/sane.d/dll.conf").write_text("pnm\n")
    for other in (root / "etc/sane.d/dll.d").glob("*"):
        other.unlink()
    convert = f"from PIL import Image; Image.open('{SPECIMENS}/latin-same.png').save('/opt/glass.pnm')"
    in_root(root, "/usr/lib/samehand/python", "-c", convert)


class Day:
    def __init__(self, machine):
        self.machine, self.run = machine, machine.run

    def wait_for(self, condition):
        self.run(f"until {condition}; do sleep 5; done >/dev/null 2>&1")

    def post(self, page, action, **fields):
        csrf = re.search(r'name="csrf"[^>]*="([\w-]{20,})"', self.run(f"{CURL} {SITE}{page} | grep csrf"))[1]
        form = " ".join(f"--data-urlencode '{name}={value}'" for name, value in {"csrf": csrf, **fields}.items())
        return self.run(f"{CURL} {form} {SITE}{action}")

    def api(self, path, options=""):
        return json.loads(self.run(f"{CURL} {TOKEN} {options} {SITE}/api/v1{path}"))

    def sign_in(self):
        self.post("/login", "/login", name="ada", password=PASSWORD)

    def set_up(self):
        self.wait_for("systemctl is-active samehand && mountpoint /media/samehand/sda")
        self.post("/setup", "/setup", name="ada", password=PASSWORD, again=PASSWORD, guard="stick")
        self.run("test -s /media/samehand/sda/samehand.key && samehand user token till --role examiner >/root/token")
        settings = {"scanner.device": "pnm:0", "scanner.options": "filename = /opt/glass.pnm"}
        self.post("/admin/device", "/admin/settings", **settings)

    def scan_a_case(self):
        self.wait_for(f"{CURL} {TOKEN} {SITE}/api/v1/status | grep passed")
        self.case = self.api("/compare", f"-F scan=true -F known=@{SPECIMENS}/latin-known.png")
        assert self.case["answer"]["log10_lr"] > 0

    def check_case(self):
        assert self.api(f"/cases/{self.case['id']}")["answer"] == self.case["answer"]

    def survive_a_power_cut(self):
        self.machine.pull_the_plug()
        self.machine.switch_on()
        self.wait_for(f"{CURL} {SITE}/login | grep password")
        self.check_case()
        self.sign_in()

    def show_the_kiosk(self):
        self.run("systemctl unmask samehand-kiosk && systemctl start samehand-kiosk")
        self.wait_for("ss -Htnp dport = 8080 | grep chromium")
        while len(self.machine.screen().getcolors(1 << 24)) < PAGE_COLOURS:
            time.sleep(10)
        assert self.run("systemctl show -P NRestarts samehand-kiosk") == "0"
        self.run("systemctl stop samehand-kiosk && systemctl reset-failed samehand-kiosk")

    def set_the_clock(self):
        self.post("/admin/device", "/admin/clock", when="2040-02-03 04:05")
        assert self.run("date -u +%F") == "2040-02-03"

    def back_up_to_a_stick(self):
        self.machine.control("device_add usb-storage,drive=spare")
        self.wait_for("mountpoint /media/samehand/sdb")
        self.post("/admin/device", "/admin/backup", stick="1")
        self.run("ls /media/samehand/sdb/*.backup")

    def _update(self, bundle):
        self.run("rm -f /var/lib/samehand/update-outcome")
        self.post("/admin/device", "/admin/update", bundle=bundle)
        self.wait_for("grep -i updated /var/lib/samehand/update-outcome")
        self.check_case()
        return self.run("cat /var/lib/samehand/update-outcome")

    def refuse_an_update_that_is_cut_short(self):
        self.bundle, short = self.run("ls /media/samehand/sdb/*-update"), "/media/samehand/sdb/short.samehand-update"
        self.run(f"head -c 1000000 {self.bundle} >{short}")
        assert "cut short" in self._update(short)

    def update(self):
        assert "Updated to version" in self._update(self.bundle)
        self.run("grep -az PYTHONPATH=/var/lib/samehand/releases /proc/$(systemctl show -P MainPID samehand)/environ")
        self.sign_in()

    def shut_down(self):
        assert self.run("systemctl --failed --no-legend") == ""
        self.post("/admin/device", "/admin/shutdown")
        assert self.machine.process.wait(600) == 0


STEPS = (
    Day.set_up,
    Day.scan_a_case,
    Day.survive_a_power_cut,
    Day.show_the_kiosk,
    Day.set_the_clock,
    Day.back_up_to_a_stick,
    Day.refuse_an_update_that_is_cut_short,
    Day.update,
    Day.shut_down,
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kit", type=Path)
    parser.add_argument("suite", choices=PYTHONS)
    parser.add_argument("update", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        root, machine = Path(name) / "root", Machine(Path(name) / "machine")
        bootstrap(options.suite, root, *SYSTEM)
        install(root, options.kit)
        prepare(root)
        machine.build(root)
        machine.put_on_stick(options.update)
        machine.switch_on()
        try:
            day = Day(machine)
            for step in STEPS:
                step(day)
                print("Passed:", step.__name__.replace("_", " "), flush=True)
        finally:
            machine.pull_the_plug()


if __name__ == "__main__":
    main()
