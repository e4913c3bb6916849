import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import pytest

from appliance.settings import Settings
from appliance.system import checks, clock, host, media, power, root, swap, systemd, timekeeping, updates
from deploy.release import PROJECT
from scanner.errors import SamehandError, UsageError
from tests.scanner.pnm import no_scanner

HELPER = "import pathlib, sys; from appliance.system import host, root_helper as helper"
HELPER += "; host.ROOT = pathlib.Path(sys.argv[1]); helper.main()"
ZONES = "/usr/share/zoneinfo"


@pytest.fixture
def pi(tmp_path, monkeypatch):
    """Stands a folder in for the root of a Pi 5, and returns a function that writes a file there."""
    monkeypatch.setattr(host, "ROOT", tmp_path)

    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    write("sys/firmware/devicetree/base/model", "Raspberry Pi 5 Model B\0")
    write("proc/sys/kernel/random/boot_id", "first")
    write("usr/share/zoneinfo/zone.tab", Path(ZONES, "zone.tab").read_text())
    for folder in ("etc", "var/lib/samehand"):
        (tmp_path / folder).mkdir(parents=True)
    return write


@pytest.fixture
def commands(pi, tmp_path, monkeypatch):
    """The real helper behind a socket, as systemd runs it, with commands that only write down their arguments."""
    (tmp_path / "bin").mkdir()
    log = tmp_path / "commands"
    log.touch()
    for name in ("systemctl", "systemd-run", "date", "hwclock", "swapoff"):
        (tmp_path / "bin" / name).write_text(f'#!/bin/sh\necho {name} "$@" >> {log}\n')
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(root, "SOCKET", tmp_path / "s")
    monkeypatch.setenv("SAMEHAND_APPLIANCE", "1")

    def serve():
        with suppress(OSError), listener.accept()[0] as connection:
            subprocess.run([sys.executable, "-c", HELPER, tmp_path], stdin=connection, stdout=connection, check=True)

    with socket.create_server(str(root.SOCKET), family=socket.AF_UNIX) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield lambda: log.read_text().strip()


@pytest.fixture
def own_zone():
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("TZ", "UTC")
        yield
    time.tzset()


def test_shutting_down(commands):
    power.shut_down()
    assert commands() == "systemctl poweroff --no-block"


def test_a_workstation_is_never_shut_down(monkeypatch, tmp_path):
    monkeypatch.delenv("SAMEHAND_APPLIANCE", raising=False)
    monkeypatch.setattr(root, "SOCKET", tmp_path / "none")
    with pytest.raises(SamehandError, match="packaged"):
        power.shut_down()


def test_a_set_clock_is_trusted_until_the_next_boot(commands, pi, tmp_path):
    assert not clock.is_trusted(tmp_path)
    with pytest.raises(UsageError):
        clock.set_clock(datetime(1970, 1, 2), tmp_path)
    clock.set_clock(datetime(2030, 1, 1, tzinfo=UTC), tmp_path)
    assert commands() == "date --set @1893456000\nhwclock --systohc"
    assert host.read(timekeeping.SAVED_TIME) == "1893456000"
    assert clock.is_trusted(tmp_path)
    pi("proc/sys/kernel/random/boot_id", "second")
    assert not clock.is_trusted(tmp_path)


def test_a_hardware_clock_counts_only_if_it_kept_time(pi, tmp_path):
    pi("sys/class/rtc/rtc0/since_epoch", "12\n")
    assert not clock.is_trusted(tmp_path)
    pi("sys/class/rtc/rtc0/since_epoch", f"{time.time():.0f}\n")
    assert clock.is_trusted(tmp_path)


@pytest.mark.parametrize(
    ("ahead", "hardware", "restored"), [(900, None, True), (900, 12, True), (-900, None, False), (900, 1.9e9, False)]
)
def test_the_saved_time_is_restored_unless_the_clock_knows_better(commands, pi, ahead, hardware, restored):
    saved = int(time.time()) + ahead
    timekeeping.save(saved)
    if hardware:
        pi("sys/class/rtc/rtc0/since_epoch", f"{hardware:.0f}\n")
    timekeeping.restore()
    assert commands() == (f"date --set @{saved}" if restored else "")


@pytest.mark.parametrize("read_only_root", [False, True])
def test_the_time_zone_is_set_and_used_at_once(commands, own_zone, tmp_path, read_only_root):
    link = tmp_path / "etc/localtime"
    if read_only_root:
        link.symlink_to("/var/lib/samehand/localtime")
        link = tmp_path / "var/lib/samehand/localtime"
    link.symlink_to(f"..{ZONES}/Europe/London")
    assert clock.time_zone() == "Europe/London"
    clock.set_time_zone("Asia/Kuwait")
    assert (clock.time_zone(), link.readlink()) == ("Asia/Kuwait", Path(ZONES, "Asia/Kuwait"))
    assert datetime(2030, 1, 1, tzinfo=UTC).astimezone().hour == 3


def test_only_a_listed_time_zone_is_set(commands, tmp_path):
    assert all(Path(ZONES, name).is_file() for name in clock.time_zones()) and len(clock.time_zones()) > 300
    with pytest.raises(UsageError, match="Mars"):
        clock.set_time_zone("Mars/Olympus")
    with pytest.raises(SamehandError, match="not one of the system's"):
        root.request_as_root("set time zone", "../zoneinfo/zone.tab")
    assert list((tmp_path / "etc").iterdir()) == []


def system_checks(tmp_path):
    found = checks.run_checks(tmp_path / "data", Settings(), None, panel_wired=False)
    return {check.name: check.state for check in found if check.name in ("package", "swap")}


def test_doctor_tells_an_old_package_from_the_new_one(commands, pi, tmp_path):
    pi("proc/swaps", "Filename Type Size Used Priority\n/var/swap file 524284 0 -2\n")
    assert system_checks(tmp_path) == {"package": "warning", "swap": "warning"}
    revision = checks.SYSTEM_REVISION_FILE.lstrip("/")
    pi(revision, (PROJECT / "deploy/root" / revision).read_text())
    pi("proc/swaps", "Filename Type Size Used Priority\n")
    assert system_checks(tmp_path) == {"package": "ok", "swap": "ok"}


@pytest.mark.parametrize(
    ("controllers", "kiosk", "turned_off"), [("cpu io", False, True), ("memory", True, True), ("memory", False, False)]
)
def test_swap_on_a_disk_is_turned_off_where_the_cgroup_cannot_keep_it_out(commands, pi, controllers, kiosk, turned_off):
    areas = ("/var/old\\040swap file", "/dev/zram0 partition", "/dev/zram1 partition")
    pi("proc/swaps", "Filename Type Size Used Priority\n" + "".join(f"{area} 1024 0 -2\n" for area in areas))
    pi("sys/block/zram0/backing_dev", "none\n")
    pi("sys/block/zram1/backing_dev", "/dev/loop0\n")
    pi("sys/fs/cgroup/cgroup.controllers", f"{controllers}\n")
    if kiosk:
        host.path(swap.KIOSK_ENABLED).parent.mkdir(parents=True)
        host.path(swap.KIOSK_ENABLED).symlink_to("/usr/lib/systemd/system/samehand-kiosk.service")
    swap.main()
    assert commands() == ("swapoff /var/old swap /dev/zram1" if turned_off else "")


def test_an_update_is_started_in_a_unit_of_its_own(commands):
    updates.request("/media/samehand/sda1/new.samehand-update")
    assert commands().startswith("systemd-run") and commands().endswith(
        "update /media/samehand/sda1/new.samehand-update"
    )


@pytest.mark.parametrize("request_", [("update", "/media/samehand/../x"), ("set clock", "--help"), ("reboot", "")])
def test_the_helper_does_nothing_else(commands, request_):
    with pytest.raises(SamehandError, match="not one that is allowed"):
        root.request_as_root(*request_)
    assert commands() == ""


def test_files_go_to_a_stick_without_the_key_and_replace_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("SAMEHAND_MEDIA", str(tmp_path))
    (tmp_path / "sdb1").mkdir()
    (tmp_path / "sdb1" / media.STICK_KEY).touch()
    with pytest.raises(SamehandError, match="No USB stick"):
        media.save_to_stick("a.pdf", b"")
    (tmp_path / "sda1").mkdir()
    paths = [media.save_to_stick("../case.pdf", content) for content in (b"1", b"2")]
    assert [(path.parent.name, path.read_bytes()) for path in paths] == [("sda1", b"1"), ("sda1", b"2")]
    for name in ("new.samehand-update", "._new.samehand-update"):
        (tmp_path / "sda1" / name).touch()
    assert [path.name for path in updates.offered()] == ["new.samehand-update"]


def test_systemd_hears_of_readiness_and_of_life_only_while_there_is_life(tmp_path, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(str(tmp_path / "n"))
        monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "n"))
        monkeypatch.setenv("WATCHDOG_USEC", "200000")
        systemd.ready()
        systemd.watch(iter([True, False, True]).__next__)
        listener.settimeout(10)
        assert [listener.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
        listener.settimeout(0.3)
        with pytest.raises(TimeoutError):
            listener.recv(99)


def test_a_hot_pi_with_a_full_disk_and_no_time_says_so(pi, tmp_path, monkeypatch):
    from scanner.devices.sane import SaneScanner

    no_scanner(tmp_path, monkeypatch)
    pi("sys/class/thermal/thermal_zone0/temp", "86000\n")
    for limit in ("LOW_DISK_MB", "FULL_DISK_MB"):
        monkeypatch.setattr(checks, limit, os.statvfs(tmp_path).f_blocks)
    found = {
        check.name: check
        for check in checks.run_checks(tmp_path / "data", Settings(), SaneScanner(), panel_wired=False)
    }
    states = {"scanner": "warning", "panel": "warning", "disk": "fault", "temperature": "fault", "clock": "warning"}
    assert {name: found[name].state for name in states} == states
    assert "86 °C" in found["temperature"].text
