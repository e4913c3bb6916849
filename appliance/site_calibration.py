"""A site's calibrations, kept as numbered files. The latest is in force, and undoing one brings back the one before."""

from functools import lru_cache
from pathlib import Path

from appliance.disk import write_whole
from appliance.settings import Settings
from models.evidence.families import SiteCalibration
from models.evidence.policy import Policy
from models.manifest import model_version
from scanner.errors import UsageError


def history(data: Path) -> list[Path]:
    """List the calibrations that have not been undone, oldest first."""
    return sorted((data / "calibration").glob("[0-9]*.site"))


def current(data: Path) -> SiteCalibration | None:
    """Return the calibration in force, or None if there is none or it was fitted for other weights."""
    files = history(data)
    if not files:
        return None
    site = _parsed(files[-1].read_bytes())
    return site if site.model == model_version() else None


def policy(data: Path, settings: Settings) -> Policy:
    """Return the threshold and the calibration under which every interface gives its answers."""
    return Policy(settings.counter.light_threshold, current(data))


@lru_cache(1)
def _parsed(stored: bytes) -> SiteCalibration:
    return SiteCalibration.from_bytes(stored)


def adopt(data: Path, site: SiteCalibration) -> None:
    folder = data / "calibration"
    folder.mkdir(parents=True, exist_ok=True)
    number = 1 + max((int(file.stem) for file in folder.glob("[0-9]*.*")), default=0)
    write_whole(folder / f"{number:06}.site", site.to_bytes())


def undo(data: Path) -> None:
    """Withdraw the latest calibration. Its file is kept, because past answers were given with it."""
    files = history(data)
    if not files:
        raise UsageError("There is no site calibration to undo. The shipped calibration is in use.")
    files[-1].rename(files[-1].with_suffix(".undone"))
