"""The manifest of the weights: each file's checksum, and the versions that follow from them.

The versions are worked out from the files themselves, so they are right even where `manifest.json` is out of date.
That file records what the folder should hold, and the self-test holds the folder to it.
"""

import hashlib
import json
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cache

from models.runtime import network, table, weights_folder

MANIFEST_FILE = "manifest.json"
FORMAT = 1
EXTRACTION_REVISION = 3
"""Raise this with any change to the code that alters a profile, a gallery entry or the form in which they are stored.

Every stored sample is then extracted again from its original.
"""
CALIBRATION_FILES = ("macro-*", "lexeme*", "ensemble-*", "calibration-*", "familiarity-*")
"""The weights that are read only when two profiles are compared. Any other file counts towards extraction.

Among those others are each script's style projection, which shapes the gallery's entries, and its fusion weights and
character model, by which a sample is found to hold several hands.
"""


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Manifest:
    """The SHA-256 of each weight file, by its name, in the stage that reads it."""

    extraction: dict[str, str]
    calibration: dict[str, str]

    @classmethod
    def of_folder(cls) -> "Manifest":
        """Hash the files that are in the weights folder now."""
        folder, manifest = weights_folder(), cls({}, {})
        for path in sorted(path for path in folder.rglob("*") if path.suffix in (".tflite", ".npz")):
            name = path.relative_to(folder).as_posix()
            compares_only = any(fnmatch(name, pattern) for pattern in CALIBRATION_FILES)
            stage = manifest.calibration if compares_only else manifest.extraction
            stage[name] = hashlib.sha256(path.read_bytes()).hexdigest()
        return manifest

    @classmethod
    def recorded(cls) -> "Manifest | None":
        """Read the folder's `manifest.json`, if it has one."""
        path = weights_folder() / MANIFEST_FILE
        if not path.exists():
            return None
        stored = json.loads(path.read_bytes())
        return cls(stored["extraction"]["files"], stored["calibration"]["files"])

    def to_json(self) -> str:
        content = {
            "format": FORMAT,
            "model": self.model_version,
            "extraction": {
                "version": self.extraction_version,
                "revision": EXTRACTION_REVISION,
                "files": self.extraction,
            },
            "calibration": {"version": self.calibration_version, "files": self.calibration},
        }
        return json.dumps(content, indent=1) + "\n"

    @property
    def checksums(self) -> dict[str, str]:
        return dict(sorted((self.extraction | self.calibration).items()))

    @property
    def extraction_version(self) -> str:
        """Names all that shapes a profile. Profiles and gallery entries are good for as long as it stays."""
        return _digest(EXTRACTION_REVISION, self.extraction)

    @property
    def calibration_version(self) -> str:
        """Names the weights that take two profiles to a ratio."""
        return _digest(self.calibration)

    @property
    def model_version(self) -> str:
        """Names both together. An answer, and a site's own calibration, belong to one model version."""
        return _digest(self.extraction_version, self.calibration_version)


def write_manifest() -> None:
    """Record the weights folder as it is now."""
    (weights_folder() / MANIFEST_FILE).write_text(Manifest.of_folder().to_json())


@cache
def extraction_version() -> str:
    return _installed().extraction_version


@cache
def model_version() -> str:
    return _installed().model_version


@cache
def _installed() -> Manifest:
    return Manifest.of_folder()


def forget_weights() -> None:
    """Drop all that was read from the weights folder. Training calls this, as it writes new weights along the way."""
    for cached in (_installed, extraction_version, model_version, network, table):
        cached.cache_clear()
