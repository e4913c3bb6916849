"""All that a comparison needs from a sample, and the form in which it is stored.

A stored profile is a NumPy `.npz` archive of plain arrays. `format`, `kind`, `extraction`, `synthetic` and `found` are
in every one, and each kind of profile spells out the names of its own. None of them follows from a name in the code.
"""

import io
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from models.evidence.families import Family
from models.evidence.found import Found, from_rows, to_rows
from models.evidence.opinion import Kind
from models.manifest import extraction_version
from models.refusals import StaleProfile

FORMAT = 3

Arrays = Mapping[str, NDArray]


@dataclass(frozen=True, eq=False, kw_only=True)
class Profile(ABC):
    kind: ClassVar[Kind]
    extraction: str = field(default_factory=extraction_version)
    """The extraction version that made it. No other can use it."""
    synthetic: bool = False
    found: tuple[Found, ...] = ()
    """Where the writing lies on each page of text, or each of the signatures, in their order."""

    @property
    @abstractmethod
    def script(self) -> str:
        """The script within which it can be compared. Empty if it can be compared whatever its script."""

    @property
    @abstractmethod
    def family(self) -> Family:
        """The family whose ensemble and calibration apply to it."""

    @abstractmethod
    def is_duplicate_of(self, other: Self) -> bool:
        """Whether the two samples hold the very same strokes, in whole or in part."""

    @abstractmethod
    def to_arrays(self) -> dict[str, Any]:
        """What this kind of profile stores, by the names that it has in the archive."""

    @classmethod
    @abstractmethod
    def from_arrays(cls, arrays: Arrays, *, extraction: str, synthetic: bool) -> Self:
        """The inverse of `to_arrays`."""

    def moved_to(self, page: int, file: int) -> Self:
        """The profile of a page that was analysed alone, as it is at this place in a sample."""
        return replace(self, found=tuple(each._replace(page=page, file=file) for each in self.found))

    def to_bytes(self) -> bytes:
        header = {"format": FORMAT, "kind": self.kind, "extraction": self.extraction, "synthetic": self.synthetic}
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, found=to_rows(self.found), **(header | self.to_arrays()))
        return file.getvalue()


def read_profile(content: bytes, types: Mapping[Kind, type[Profile]]) -> Profile:
    """Restore a stored profile, as the one of `types` that it names."""
    with np.load(io.BytesIO(content)) as arrays:
        if "format" not in arrays or arrays["format"] != FORMAT:
            raise StaleProfile
        extraction, synthetic = arrays["extraction"].item(), arrays["synthetic"].item()
        profile = types[arrays["kind"].item()].from_arrays(arrays, extraction=extraction, synthetic=synthetic)
        return replace(profile, found=from_rows(arrays["found"]))
