import os
import socket
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime

import pytest

from appliance.settings import Settings
from appliance.system import checks, clock, media, power, root, systemd, updates
from scanner.errors import SamehandError, UsageError
from tests.scanner.pnm import no_scanner


@pytest.fixture
def commands(tmp_path, monkeypatch):
    """The real helper behind a socket, as systemd runs it, with commands that only write down their arguments."""
    (tmp_path / "bin").mkdir()
    log = tmp_path / "commands"
    log.touch()
    for name in ("systemctl", "systemd-run", "date"):
        (tmp_path / "bin" / name).write_text(f'#!/bin/sh\necho {name} "$@" >> {log}\n')
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setattr(root, "SOCKET", tmp_path / "s")
    monkeypatch.setenv("SAMEHAND_APPLIANCE", "1")

    def serve():
        with listener.accept()[0] as connection:
            helper = [sys.executable, "-m", "appliance.system.root_helper"]
            subprocess.run(helper, stdin=connection, stdout=connection, env={"PATH": str(tmp_path / "bin")}, check=True)

    with socket.create_server(str(root.SOCKET), family=socket.AF_UNIX) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield lambda: log.read_text().strip()


@pytest.fixture
def pi(tmp_path, monkeypatch):
    monkeypatch.setattr(clock, "SYSTEM", tmp_path)

    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    write("sys/firmware/devicetree/base/model", "Raspberry Pi 5 Model B\0")
    write("proc/sys/kernel/random/boot_id", "first")
    return write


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
    assert commands() == "date --set @1893456000"
    assert clock.is_trusted(tmp_path)
    pi("proc/sys/kernel/random/boot_id", "second")
    assert not clock.is_trusted(tmp_path)


def test_a_hardware_clock_counts_only_if_it_kept_time(pi, tmp_path):
    pi("sys/class/rtc/rtc0/since_epoch", "12\n")
    assert not clock.is_trusted(tmp_path)
    pi("sys/class/rtc/rtc0/since_epoch", f"{time.time():.0f}\n")
    assert clock.is_trusted(tmp_path)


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
    pi("temp", "86000\n")
    monkeypatch.setattr(checks, "THERMOMETER", tmp_path / "temp")
    for limit in ("LOW_DISK_MB", "FULL_DISK_MB"):
        monkeypatch.setattr(checks, limit, os.statvfs(tmp_path).f_blocks)
    found = {
        check.name: check
        for check in checks.run_checks(tmp_path / "data", Settings(), SaneScanner(), panel_wired=False)
    }
    states = {"scanner": "warning", "panel": "warning", "disk": "fault", "temperature": "fault", "clock": "warning"}
    assert {name: found[name].state for name in states} == states
    assert "86 °C" in found["temperature"].text
