"""All that comparison needs from a sample."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.evidence.opinion import Kind
from models.features.copies import Fingerprint
from models.features.writing import Writing
from models.signatures.signature import Signature


def _arrays(part: Any, prefix: str) -> dict[str, NDArray]:
    """Each field under its name, and the fields of a field under both names."""
    arrays: dict[str, NDArray] = {}
    for field in fields(part):
        value = getattr(part, field.name)
        name = f"{prefix}.{field.name}"
        arrays |= _arrays(value, name) if is_dataclass(value) else {name: np.asarray(value)}
    return arrays


def _restored(kind: Any, prefix: str, arrays: Mapping[str, NDArray]) -> Any:
    values = {}
    for field in fields(kind):
        name = f"{prefix}.{field.name}"
        if is_dataclass(field.type):
            values[field.name] = _restored(field.type, name, arrays)
        else:
            array = arrays[name]
            values[field.name] = array if array.ndim else array.item()
    return kind(**values)


@dataclass(frozen=True, eq=False)
class Profile:
    model: str
    """The version of the weights that made it. No others can use it."""
    synthetic: bool
    writing: Writing | None = None
    """Of text, pooled over the pages."""
    fingerprints: tuple[Fingerprint, ...] = ()
    """Of text, one for each page."""
    several_hands: bool = False
    signatures: tuple[Signature, ...] = ()

    @property
    def kind(self) -> Kind:
        return "text" if self.writing else "signature"

    @property
    def script(self) -> str:
        """Empty for signatures, which are compared whatever their script."""
        return self.writing.script if self.writing else ""

    @property
    def words(self) -> float:
        return self.writing.words if self.writing else 0.0

    def to_bytes(self) -> bytes:
        arrays = {
            "model": np.array(self.model),
            "counts": np.array([self.synthetic, self.several_hands, len(self.fingerprints), len(self.signatures)]),
        }
        if self.writing:
            arrays |= _arrays(self.writing, "writing")
        for number, part in enumerate(self.fingerprints or self.signatures):
            arrays |= _arrays(part, str(number))
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Profile":
        with np.load(io.BytesIO(content)) as arrays:
            synthetic, several_hands, fingerprints, signatures = arrays["counts"].tolist()
            return cls(
                arrays["model"].item(),
                bool(synthetic),
                None if signatures else _restored(Writing, "writing", arrays),
                tuple(_restored(Fingerprint, str(number), arrays) for number in range(fingerprints)),
                bool(several_hands),
                tuple(_restored(Signature, str(number), arrays) for number in range(signatures)),
            )
