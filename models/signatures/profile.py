"""The profile of a sample of signatures."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from models.evidence.families import Family
from models.evidence.opinion import Kind
from models.evidence.profile import Arrays, Profile
from models.signatures.matching import Cells
from models.signatures.references import FAMILY
from models.signatures.signature import Signature


def _cells_to_arrays(cells: Cells, prefix: str) -> dict[str, Any]:
    return {
        f"{prefix}/middles": cells.middles,
        f"{prefix}/places": cells.places,
        f"{prefix}/weights": cells.weights,
        f"{prefix}/descriptors": cells.local,
    }


def _cells_from_arrays(arrays: Arrays, prefix: str) -> Cells:
    return Cells(
        middles=arrays[f"{prefix}/middles"],
        places=arrays[f"{prefix}/places"],
        weights=arrays[f"{prefix}/weights"],
        local=arrays[f"{prefix}/descriptors"],
    )


@dataclass(frozen=True, eq=False)
class SignatureProfile(Profile):
    kind: ClassVar[Kind] = "signature"
    signatures: tuple[Signature, ...]
    """One questioned signature, or any number of specimens of a known one."""

    @property
    def script(self) -> str:
        return ""

    @property
    def family(self) -> Family:
        return FAMILY

    def is_duplicate_of(self, other: Self) -> bool:
        return any(ours.is_duplicate_of(theirs) for ours in self.signatures for theirs in other.signatures)

    def to_arrays(self) -> dict[str, Any]:
        arrays: dict[str, Any] = {"signatures": len(self.signatures)}
        for number, signature in enumerate(self.signatures):
            arrays[f"{number}/ink"] = signature.mask
            arrays[f"{number}/poor-image"] = signature.poor_image
            arrays[f"{number}/doubtful"] = signature.doubtful
            arrays |= _cells_to_arrays(signature.coarse, f"{number}/coarse")
            arrays |= _cells_to_arrays(signature.fine, f"{number}/fine")
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, *, extraction: str, synthetic: bool) -> Self:
        signatures = tuple(
            Signature(
                mask=arrays[f"{number}/ink"],
                coarse=_cells_from_arrays(arrays, f"{number}/coarse"),
                fine=_cells_from_arrays(arrays, f"{number}/fine"),
                poor_image=arrays[f"{number}/poor-image"].item(),
                doubtful=arrays[f"{number}/doubtful"].item(),
            )
            for number in range(arrays["signatures"].item())
        )
        return cls(signatures, extraction=extraction, synthetic=synthetic)


def signatures_of(profiles: Iterable[SignatureProfile]) -> list[Signature]:
    """All the signatures of some samples, in order."""
    return [signature for profile in profiles for signature in profile.signatures]
