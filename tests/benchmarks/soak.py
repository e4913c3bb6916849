"""Cases through the API, the buttons and a SANE scanner, with jams, unplugging, hangs and killed workers mixed in.

The appliance runs in this process, on mock pins, and scans from an eSCL server through sane-airscan.
"""

import argparse
import io
import json
import os
import random
import re
import signal
import statistics
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import pytest
from gpiozero import Device
from gpiozero.pins.mock import MockFactory
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

from appliance.station.station import Station
from appliance.store import audit, cases, users
from firmware.pins import Pins
from firmware.signals import LAMPS
from scanner.files import encode
from scanner.specimens import Specimen, draw
from tests.scanner.escl import escl_scanner
from webui.server import listening

TROUBLES = {None: 94, "jam": 2, "unplug": 2, "hang": 0.5, "kill": 1.5}
"""In per cent of cases."""
BY_BUTTONS = 0.1
SETS = (Specimen(1, lines=1), Specimen(1, "arabic", lines=1), *[Specimen(1, kind="signature")] * 2)
FLAT_MB = 20
PATIENCE_SECONDS = 300


def sheet(like, writer, number):
    return encode([draw(Specimen(writer, like.script, like.kind, number, lines=like.lines))])


def megabytes(pid):
    return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1000


class Soak:
    def __init__(self, station, port, rig):
        self.station, self.port, self.rig = station, port, rig
        with station.service.store.writing() as db:
            self.token = users.add_token(db, "soak", "teller", "examiner")
        self.known = {like: sheet(like, 1, 0) for like in SETS}
        self.questioned = {(like, writer): sheet(like, writer, 1) for like in SETS for writer in (1, 2)}
        self.people = {}
        for like, content in self.known.items():
            files = FileStorage(io.BytesIO(content), "known.png")
            status, body = self.call("/people", name=f"{like.script} {like.kind}", kind=like.kind, files=files)
            assert status == 201, body
            self.people[like] = body["person"]["id"]
        self.acknowledged, self.first_answers = {}, {}

    def call(self, path, **fields):
        boundary, body = encode_multipart(fields)
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": f"multipart/form-data; boundary={boundary}"}
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_SECONDS)) as connection:
            connection.request("POST" if fields else "GET", f"/api/v1{path}", body if fields else None, headers)
            response = connection.getresponse()
            return response.status, json.load(response)

    def check_lamps(self, wanted):
        """A blinking lamp may be caught dark, so only the others' pins are held to be low."""
        lit = {name for name, rhythm in self.station.panel.lamps().items() if rhythm} - {"signature"}
        high = {name for name in LAMPS if Device.pin_factory.pin(getattr(Pins(), name)).state} - {"signature"}
        assert lit == {wanted} and high <= lit and (high or LAMPS[wanted].off), (wanted, lit, high)

    def press(self, button):
        pin = Device.pin_factory.pin(getattr(Pins(), button))
        pin.drive_low()
        pin.drive_high()
        self.station.counter.wait_until_idle(PATIENCE_SECONDS)

    def by_api(self, like, content):
        """The case's number and ratio, or None after a scanner fault."""
        self.rig.feeder = [content]
        status, body = self.call("/compare", kind=like.kind, scan="true", person=self.people[like])
        self.check_lamps("ready")
        if status == 409 and body["code"] == "scanner_fault":
            return None
        assert status == 201, body
        return body["id"], body["answer"]["log10_lr"]

    def by_buttons(self, like, content):
        self.rig.feeder = [content]
        self.press("scan")
        if not (case := self.station.counter.visit.case):
            self.check_lamps("fault")
            return None
        self.check_lamps(case.light)
        self.press("clear")
        self.check_lamps("ready")
        return case.id, case.answer.result.log10_lr

    def case(self, like, writer, trouble, buttons):
        attempt, content = self.by_buttons if buttons else self.by_api, self.questioned[like, writer]
        if buttons:
            self.station.counter.set_kind(None, like.kind)
            self.rig.feeder = [self.known[like]]
            self.press("scan")
            self.check_lamps("ready")
        if trouble == "kill":
            victim = (self.station.counter_worker if buttons else self.station.workers).call(os.getpid)
            killer = threading.Timer(random.uniform(0, 0.3), os.kill, (victim, signal.SIGKILL))
            killer.start()
        elif trouble:
            self.rig.fault = trouble
            assert attempt(like, content) is None
            self.rig.fault = None
        number, log10_lr = attempt(like, content)
        if trouble == "kill":
            killer.join()
        assert number not in self.acknowledged and self.first_answers.setdefault((like, writer), log10_lr) == log10_lr
        self.acknowledged[number] = log10_lr

    def memory(self):
        workers = self.station.workers, self.station.counter_worker
        return megabytes("self"), *(megabytes(worker.call(os.getpid)) for worker in workers)

    def check_store(self):
        for number, log10_lr in self.acknowledged.items():
            assert self.call(f"/cases/{number}")[1]["answer"]["log10_lr"] == log10_lr
        with self.station.service.store.reading() as db:
            assert len(cases.search(db, limit=len(self.acknowledged) + 1)) == len(self.acknowledged)
            audit.verify_content(db)
            return audit.verify(db)[0]


@contextmanager
def soaking(folder, monkeypatch, hang_seconds):
    monkeypatch.setenv("SAMEHAND_KEY", str(folder / "key"))
    monkeypatch.setenv("SAMEHAND_DATA", str(folder / "data"))
    monkeypatch.setattr(Device, "pin_factory", MockFactory())
    (folder / "data").mkdir()
    (folder / "data/settings.toml").write_text(f"[scanner]\ntimeout_seconds = {hang_seconds}\n")
    with escl_scanner(folder, monkeypatch) as rig, closing(Station(folder / "data")) as station:
        [server] = listening(station, "127.0.0.1", 0)
        threading.Thread(target=server.serve, daemon=True).start()
        try:
            station.start()
            station.check_health()
            while not station.scanner_sought:
                station.counter.wait(station.counter.version, 1)
            yield Soak(station, server.bind_addr[1], rig)
        finally:
            server.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=2000)
    count = parser.parse_args().cases
    chance, tally, memory, started = random.Random(0), Counter(), [], time.monotonic()
    with tempfile.TemporaryDirectory() as name, soaking(Path(name), pytest.MonkeyPatch(), 5) as soak:
        for done in range(1, count + 1):
            (trouble,), buttons = chance.choices(list(TROUBLES), TROUBLES.values()), chance.random() < BY_BUTTONS
            soak.case(chance.choice(SETS), chance.choice((1, 2)), trouble, buttons)
            tally.update([trouble or "untroubled", "by the buttons" if buttons else "by the API"])
            memory.append(soak.memory())
            if done % (count // 10) == 0:
                sizes = " ".join(f"{size:4.0f}" for size in memory[-1])
                held = f"{len(list(Path('/proc/self/fd').iterdir()))} files, {threading.active_count()} threads"
                print(f"{done:5} cases {time.monotonic() - started:5.0f} s  MB {sizes}  {held}", flush=True)
        entries = soak.check_store()
    print(f"{dict(tally)}\nAll {count} cases and {entries} audit entries verify. Every lamp was right.")
    early, late = (
        statistics.median(map(sum, memory[tenth * count // 10 : (tenth + 1) * count // 10])) for tenth in (1, 9)
    )
    print(f"Server and workers: {early:.0f} MB in the second tenth, {late:.0f} MB in the last.")
    assert late < early + FLAT_MB


if __name__ == "__main__":
    main()
