"""The likelihood-ratio system for each kind of comparison."""

from typing import Any

from models.evidence.families import Family
from models.evidence.opinion import Kind
from models.evidence.profile import Profile, read_profile
from models.evidence.system import System
from models.runtime import is_trained
from models.signatures.system import SignatureSystem
from models.text.system import TextSystem

SYSTEMS: dict[Kind, System[Any, Any]] = {"text": TextSystem(), "signature": SignatureSystem()}


def trained_families() -> list[Family]:
    """The families that the installed weights can compare."""
    return [family for system in SYSTEMS.values() for family in system.families() if is_trained(family.name)]


def profile_from_bytes(content: bytes) -> Profile:
    """Restore what `Profile.to_bytes` stored."""
    return read_profile(content, {kind: system.profile_type for kind, system in SYSTEMS.items()})
