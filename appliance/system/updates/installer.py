"""Installing a release beside the running one, and switching to it only for as long as it proves itself.

    opt/samehand/                 the release of the Debian package, never changed
    var/lib/samehand/releases/    releases from updates
    var/lib/samehand/current      a link to the one in use, if any
    var/lib/samehand/trial/       exists while a release is on trial: the link and the data from before it

Whatever finds a trial that is not its own rolls it back, so a power cut at any moment ends in the old version.
"""

import fcntl
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from appliance.disk import sync
from appliance.system.updates.bundle import BadUpdate, BundleManifest, read_manifest, trusted_keys, unpack
from scanner.errors import SamehandError

SELF_TEST_SECONDS = 600
HEADROOM = 1.5
"""On a release's unpacked size, for its bytecode."""


def systemctl(verb: str) -> bool:
    """Starting succeeds only once the service has said that it is ready."""
    subprocess.run(["systemctl", "reset-failed", "samehand.service"], check=False)
    return subprocess.run(["systemctl", verb, "samehand.service"], check=False).returncode == 0


def _order(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


@dataclass(frozen=True)
class Installer:
    root: Path = Path("/")
    service: Callable[[str], bool] = systemctl
    user: str | None = "samehand"
    """Who runs the self-test."""

    @property
    def state(self) -> Path:
        return self.root / "var/lib/samehand"

    @property
    def outcome(self) -> Path:
        return self.state / "update-outcome"

    def running(self) -> Path:
        current = self.state / "current"
        return current.resolve() if current.exists() else self.root / "opt/samehand"

    def version(self) -> str:
        return (self.running() / "VERSION").read_text().strip()

    def install(self, bundle: Path) -> str:
        """Returns the version now running."""
        with self._alone():
            try:
                if (self.state / "trial").exists():
                    self._abandon_trial()
                self._report("An update is being checked.")
                release, manifest = self._stage(bundle)
                self._try(release)
            except (SamehandError, OSError) as error:
                self._report(f"Not updated. {error}")
                raise
            finally:
                self._prune()
            self._report(f"Updated to version {manifest.version}.")
            return manifest.version

    def recover(self) -> None:
        """At boot, before the service starts."""
        with self._alone():
            if (self.state / "trial").exists():
                self._roll_back()
                self._report("Not updated. The update was interrupted. Run it again.")
            self._prune()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        mask = os.umask(0o022)
        try:
            with (self.state / "update.lock").open("w") as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise SamehandError("Another update is running. Wait for it to end.") from None
                yield
        finally:
            os.umask(mask)

    def _report(self, text: str) -> None:
        self.outcome.write_text(f"{datetime.now():%Y-%m-%d %H:%M}: {text}")

    def _stage(self, bundle: Path) -> tuple[Path, BundleManifest]:
        with bundle.open("rb") as file:
            manifest = read_manifest(file, trusted_keys(self.root / "etc/samehand/update-keys"))
            if manifest.machine != platform.machine():
                raise BadUpdate(
                    "The update is for {machine} computers. Get the one for this device.", machine=manifest.machine
                )
            if _order(manifest.version) <= _order(self.version()):
                raise BadUpdate(
                    "The update holds version {offered}, and {running} is already running. Get a newer one.",
                    offered=manifest.version,
                    running=self.version(),
                )
            data = sum(path.stat().st_size for path in (self.state / "data").rglob("*"))
            needed = manifest.length + HEADROOM * manifest.unpacked + data
            if shutil.disk_usage(self.state).free < needed:
                raise SamehandError("The update needs {size} MB of free disk. Make room.", size=round(needed / 10**6))
            self._prune()
            release = self.state / "releases" / manifest.sha256[:16]
            release.mkdir(parents=True)
            unpack(file, manifest, release)
        self._self_test(release)
        return release, manifest

    def _self_test(self, release: Path) -> None:
        folders = [str(release / name) for name in (f"python3.{sys.version_info.minor}", "common")]
        try:
            for module, user in (("precompile", None), ("selftest", self.user)):
                subprocess.run(
                    [sys.executable, "-P", "-s", "-m", f"appliance.system.{module}"],
                    env={"PYTHONPATH": os.pathsep.join(folders)},
                    user=user,
                    group=user,
                    extra_groups=[] if user else None,
                    cwd=release,
                    timeout=SELF_TEST_SECONDS,
                    check=True,
                    capture_output=True,
                )
        except subprocess.SubprocessError as error:
            why = (getattr(error, "stderr", None) or b"no answer").decode(errors="replace").splitlines()[-1]
            raise BadUpdate("The update failed its self-test ({why}). Tell its publisher.", why=why) from None

    def _try(self, release: Path) -> None:
        if not self.service("stop"):
            raise SamehandError("The appliance could not be stopped for the update. Restart it and try again.")
        try:
            # The new version may migrate the store into a form that the old one cannot open.
            draft = self.state / "scratch"
            draft.mkdir()
            kept = [path for path in (self.state / "data", self.state / "current") if path.exists()]
            if subprocess.run(["cp", "--archive", "--reflink=auto", *kept, draft], check=False).returncode:
                raise SamehandError("The data could not be copied before the update. Check the disk.")
            os.sync()
            self._move(draft, self.state / "trial")
            self._link(release)
            if not self.service("start"):
                raise BadUpdate("The new version did not start, so the old one is back. Tell its publisher.")
        except BaseException:
            self._abandon_trial()
            raise
        # The service's unit does the same once it is ready, so that a killed installer cannot cost a day's cases.
        if (self.state / "trial").exists():
            self._move(self.state / "trial", draft)

    def _abandon_trial(self) -> None:
        self.service("stop")
        if (self.state / "trial").exists():
            self._roll_back()
        self.service("start")

    def _roll_back(self) -> None:
        """Each step can be repeated, should this too be interrupted."""
        trial, data = self.state / "trial", self.state / "data"
        self._link((trial / "current").resolve() if (trial / "current").exists() else None)
        if (trial / "data").exists():
            if data.exists():
                self._move(data, trial / "abandoned")
            self._move(trial / "data", data)
        self._move(trial, self.state / "scratch")

    def _link(self, release: Path | None) -> None:
        draft = self.state / "current.new"
        draft.unlink(missing_ok=True)
        if release:
            draft.symlink_to(release)
            self._move(draft, self.state / "current")
        else:
            (self.state / "current").unlink(missing_ok=True)

    def _move(self, source: Path, target: Path) -> None:
        source.replace(target)
        sync(self.state)

    def _prune(self) -> None:
        """The copy of the data must not outlive its trial, or erased people would live on in it."""
        shutil.rmtree(self.state / "scratch", ignore_errors=True)
        if not (self.state / "trial").exists():
            for release in (self.state / "releases").glob("*"):
                if release.resolve() != self.running():
                    shutil.rmtree(release)
