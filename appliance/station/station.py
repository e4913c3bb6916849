"""Starting the appliance's parts, watching over them, and stopping them."""

import fcntl
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from appliance.disk import write_whole
from appliance.hardware import pins_of, scanner_of
from appliance.samples import Original
from appliance.settings import SETTINGS_FILE, Settings, load_settings, parse_settings
from appliance.station.admission import AdmissionLimit
from appliance.station.counter import Counter
from appliance.store import audit, backup_schedule, erasure, vault
from appliance.store.database import Store, hold
from appliance.store.keys import Locked
from appliance.system import clock, power, selftest
from appliance.work.service import Service
from appliance.workers import WorkerCrashed, Workers, cores
from firmware.panel import Panel
from scanner.devices import Progress, Scanner, ignore
from scanner.devices.faults import Busy
from scanner.errors import SamehandError, ScannerFault

log = logging.getLogger(__name__)

KEY_SECONDS = 2
"""How often a locked appliance looks for its USB key."""
SCANNER_SECONDS = 30
"""How often one without a scanner looks for one."""
RETENTION_SECONDS = 3600
SCANNER_WAIT_SECONDS = 20
SELF_TEST_SECONDS = 120


class Unhealthy(SamehandError):
    """The self-test failed, or has not ended."""


class Station:
    """The running device: its store, workers, scanner, panel and counter."""

    def __init__(self, data: Path) -> None:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.data = data
        self.settings = load_settings(data)
        pins = pins_of(self.settings)
        self._serving = hold(data, "serve", fcntl.LOCK_EX | fcntl.LOCK_NB)
        count = self.settings.server.workers
        self.workers = Workers(count, max(cores() // count, 1))
        self.counter_worker = Workers(1, cores())
        self.admission = AdmissionLimit(self.settings.server.queue)
        self.counter_admission = AdmissionLimit(2)
        """Admits the kiosk's uploads, one on each side, so that they do not wait behind the desk or the API."""
        self.scanner_name: str | None = None
        self.scanner_sought = False
        self.failure: SamehandError | None = None
        """Why the self-test failed, if it did."""
        self.lock_reason: SamehandError | None = None
        self._service: Service | None = None
        self._tested = threading.Event()
        self._stopped = threading.Event()
        self._scanning = threading.Lock()
        self._opening = threading.RLock()
        self.counter: Counter = Counter(self)
        self.panel: Panel = Panel(
            pins, self._press_scan, self.counter.clear, self.counter.press_mode, self._press_shutdown
        )

    def start(self) -> None:
        self.counter.publish_state()
        self.look_for_key()
        for task in (self._self_test, self._housekeeping, self._seek_scanner):
            threading.Thread(target=task, daemon=True).start()

    def close(self) -> None:
        self._stopped.set()
        self.counter.clear()
        self.panel.close()
        self.workers.close()
        self.counter_worker.close()
        if self._service:
            self._service.store.close()
        self._serving.close()

    @property
    def starting(self) -> bool:
        return not self._tested.is_set()

    @property
    def unlocked(self) -> bool:
        return self._service is not None

    @property
    def working(self) -> bool:
        return self.unlocked and not self.failure

    @property
    def service(self) -> Service:
        if self._service is None:
            raise Locked("The store is locked. Plug in its USB key, or give the passphrase or the recovery code.")
        return self._service

    def adopt(self, store: Store) -> None:
        with self._opening:
            if self._service:
                store.close()
                return
            self._service = Service(store, self.settings, self.workers, self.check_health)
        self.counter.publish_state()

    def look_for_key(self) -> None:
        try:
            with self._opening:
                self.adopt(vault.open_unattended(self.data))
        except SamehandError as error:
            self.lock_reason = error

    @contextmanager
    def store_closed(self) -> Iterator[None]:
        """Close the store so that it can be replaced. Unless the block adopts another, it is opened again."""
        self.counter.clear()
        with self._opening:
            closed, self._service = self._service, None
            if closed:
                closed.store.close()
            try:
                yield
            finally:
                if closed and not self._service:
                    self.adopt(vault.open_with(self.data, closed.store.key))
        self._use_settings(load_settings(self.data))

    def _self_test(self) -> None:
        """Run the self-test, which also leaves the models loaded in the counter's worker."""
        try:
            self.counter_worker.call(selftest.self_test)
        except SamehandError as error:
            self.failure = error
        except Exception as error:
            self.failure = SamehandError("The models cannot be run ({why}). Install samehand again.", why=repr(error))
            self.failure.__cause__ = error
        if self.failure and not self._stopped.is_set():
            log.error("No opinions will be given. %s", self.failure, exc_info=self.failure)
        self._tested.set()
        self.counter.publish_state()

    def check_health(self) -> None:
        if not self._tested.wait(SELF_TEST_SECONDS) or self.failure:
            raise Unhealthy("The self-test has not passed, so no opinion is given. Tell the administrator.")

    def alive(self) -> bool:
        """Answer the watchdog. This never returns if the counter or the store is stuck."""
        with self.counter.locked_visit():
            pass
        if self._service:
            with suppress(SamehandError), self._service.store.writing():
                pass
        return True

    def _housekeeping(self) -> None:
        while not self.unlocked:
            if self._stopped.wait(KEY_SECONDS):
                return
            with suppress(OSError):  # A stick may be pulled out while it is read.
                self.look_for_key()
        while True:
            try:
                # A clock that is years ahead would erase everything.
                if clock.is_trusted(self.data) and erasure.expire(self.service.store, self.settings.retention):
                    self.counter.forget_erased()
                backup_schedule.run_if_due(self.service.store, self.settings.backup)
                with suppress(WorkerCrashed):  # It is in the log already, and its message names a customer.
                    self.service.reextract_everyone()
            except Exception:
                if not self._stopped.is_set():
                    log.exception("Housekeeping failed and will be tried again.")
            if self._stopped.wait(RETENTION_SECONDS):
                return

    @property
    def scanner(self) -> Scanner:
        return scanner_of(self.settings)

    def _seek_scanner(self) -> None:
        while not self.scanner_name:
            with suppress(ScannerFault), self._scanning:
                if self.settings.scanner.device != "none":
                    self.scanner_name = self.scanner.find()
            if self.scanner_name or not self.scanner_sought:
                self.scanner_sought = True
                self.counter.publish_state()
            if self._stopped.wait(SCANNER_SECONDS):
                return

    def _seek_scanner_again(self) -> None:
        with self._scanning:
            self.scanner_name, self.scanner_sought = None, False
        self._seek_scanner()

    @contextmanager
    def scanner_reserved(self) -> Iterator[None]:
        if not self._scanning.acquire(timeout=SCANNER_WAIT_SECONDS):
            raise Busy("The scanner is busy. Wait until it has finished, then scan again.")
        try:
            yield
        finally:
            self._scanning.release()

    def scan(
        self, scanner: Scanner, progress: Progress = ignore, cancel: threading.Event | None = None, before: int = 0
    ) -> Iterator[Original]:
        """Scan one job at a time. Its pages are numbered on from `before`."""
        with self.scanner_reserved():
            for number, sheet in enumerate(scanner.scan(progress, cancel), before + 1):
                yield Original(f"scan-{time.strftime('%Y%m%d-%H%M%S')}-{number}.png", sheet.original)

    def change_settings(self, actor: str, text: str) -> None:
        """The pins and the server's own settings take effect at the next start."""
        settings = parse_settings(text)
        pins_of(settings)
        with self.service.store.writing() as db:
            audit.record(db, actor, "settings.changed", settings=text)
        write_whole(self.data / SETTINGS_FILE, text.encode())
        self._use_settings(settings)

    def _use_settings(self, settings: Settings) -> None:
        has_other_scanner = settings.scanner != self.settings.scanner
        self.settings = self.service.settings = settings
        if has_other_scanner:
            threading.Thread(target=self._seek_scanner_again, daemon=True).start()

    def shut_down(self, actor: str) -> None:
        self.counter.clear()
        with suppress(SamehandError), self.service.store.writing() as db:
            audit.record(db, actor, "system.shutdown")
        power.shut_down()

    def _press_scan(self) -> None:
        self.counter.press_scan(self.scanner)

    def _press_shutdown(self) -> None:
        try:
            self.shut_down("panel:buttons")
        except SamehandError as error:
            log.error("%s", error)
