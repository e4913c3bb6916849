"""A case as a ZIP file that the device signs, and that anyone can verify and recompute."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from appliance.answers import all_log10_lrs_in_words, found_to_json, result_from_json, result_to_json
from appliance.samples import Original, edits_from_json, edits_to_json, pages_of
from appliance.store import samples
from appliance.store.bank.presentments import RecordedMandate
from appliance.store.cases import Answer, Case
from appliance.store.database import Store, now
from appliance.work import cheque_jobs
from appliance.work.jobs import EditedFiles
from appliance.work.reporting import disclose
from models.analysis import profile_of
from models.bank.result import ChequeResult
from models.comparison import compare
from models.evidence.families import SiteCalibration
from models.evidence.light import LIGHT_THRESHOLD
from models.evidence.policy import Policy
from models.evidence.profile import Profile
from models.evidence.result import Result
from models.manifest import model_version
from scanner.errors import SamehandError, UnusableInput
from scanner.files import MAX_BYTES

FORMAT = 1
MANIFEST, SIGNATURE, PUBLIC_KEY = "case.json", "case.sig", "device.pem"
MAX_MANIFEST_BYTES = 20_000_000
TOLERANCE = 0.05
"""In log10 LR: how far the processors of a Pi and a PC may differ."""


def device_key(store: Store) -> Ed25519PrivateKey:
    with store.reading() as db:
        return Ed25519PrivateKey.from_private_bytes(db.derived_key("export signatures"))


def fingerprint_of(key: Ed25519PublicKey) -> str:
    return hashlib.sha256(key.public_bytes_raw()).hexdigest()[:32]


def device_fingerprint(store: Store) -> str:
    return fingerprint_of(device_key(store).public_key())


def _answer_to_json(answer: Answer, case: Case) -> dict[str, Any]:
    names = [[file["name"] for file in sample.files] for sample in case.samples]
    return {
        **result_to_json(answer.result),
        **found_to_json(answer.result, names),
        "created": answer.created,
        "actor": answer.actor,
        "edits": list(map(edits_to_json, answer.edits)),
        "calibration": hashlib.sha256(answer.calibration).hexdigest() if answer.calibration else None,
    }


def sample_to_json(sample: samples.StoredSample) -> dict[str, Any]:
    return {
        "id": sample.id,
        "kind": sample.kind,
        "created": sample.created,
        "actor": sample.actor,
        "files": sample.files,
        "provenance": asdict(sample.provenance),
        "confirmation": asdict(sample.confirmation) if sample.confirmation else None,
    }


def _cheque_to_json(case: Case) -> dict[str, Any] | None:
    if not case.presentment:
        return None
    cheque = case.presentment.cheque
    return {
        **asdict(cheque),
        "amount": None if cheque.amount is None else str(cheque.amount),
        "account_id": case.presentment.account_id,
        "mandate": asdict(case.presentment.mandate),
        "signed_by": case.signed_by,
    }


def case_to_json(case: Case) -> dict[str, Any]:
    plain = ("id", "created", "actor", "kind", "reference", "status", "person_id", "person", "account", "light")
    return {name: getattr(case, name) for name in plain} | {
        "samples": [
            {"role": "known" if position else "questioned"} | sample_to_json(each)
            for position, each in enumerate(case.samples)
        ],
        "answer": _answer_to_json(case.answer, case),
        "earlier_answers": [_answer_to_json(each, case) for each in case.answers[:-1]],
        "notes": list(map(asdict, case.notes)),
        "conclusions": list(map(asdict, case.conclusions)),
        "cheque": _cheque_to_json(case),
        "decisions": list(map(asdict, case.decisions)),
    }


def export(store: Store, actor: str, case_id: int) -> bytes:
    case = disclose(store, actor, case_id, "case.exported")
    with store.reading() as db:
        contents = [each.content for sample in case.samples for each in samples.originals(db, sample.id)]
    contents += [answer.calibration for answer in case.answers if answer.calibration]
    described = {"format": FORMAT, "exported": now(), **case_to_json(case), "history": list(map(asdict, case.history))}
    manifest = json.dumps(described, indent=1, ensure_ascii=False).encode()
    key = device_key(store)
    pem = key.public_key().public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)
    # Files are named by their hashes, so no name that a user chose becomes a path.
    members = {MANIFEST: manifest, SIGNATURE: key.sign(manifest), PUBLIC_KEY: pem}
    members |= {f"files/{hashlib.sha256(content).hexdigest()}": content for content in contents}
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@dataclass(frozen=True)
class Verified:
    case: dict[str, Any]
    device: str
    """The fingerprint of the key that signed it."""
    files: dict[str, bytes]
    """By SHA-256."""


def _member(archive: zipfile.ZipFile, name: str, limit: int = MAX_MANIFEST_BYTES) -> bytes:
    with archive.open(name) as member:
        return member.read(limit)


def _verified(archive: zipfile.ZipFile) -> Verified:
    manifest = _member(archive, MANIFEST)
    key = serialization.load_pem_public_key(_member(archive, PUBLIC_KEY))
    if not isinstance(key, Ed25519PublicKey):
        raise InvalidSignature
    key.verify(_member(archive, SIGNATURE), manifest)
    case = json.loads(manifest)
    if case["format"] != FORMAT:
        raise UnusableInput("These data were written by a later samehand. Update the software.")
    hashes = {file["sha256"] for sample in case["samples"] for file in sample["files"]}
    hashes |= {answer["calibration"] for answer in (case["answer"], *case["earlier_answers"])} - {None}
    files = {sha256: _member(archive, f"files/{sha256}", MAX_BYTES) for sha256 in hashes}
    altered = any(hashlib.sha256(content).hexdigest() != sha256 for sha256, content in files.items())
    if altered or len(archive.namelist()) != len(files) + 3:
        raise InvalidSignature
    return Verified(case, fingerprint_of(key), files)


def verify(path: Path, device: str | None = None) -> Verified:
    try:
        with zipfile.ZipFile(path) as archive:
            verified = _verified(archive)
    except InvalidSignature:
        raise UnusableInput("The export was altered after it was signed. Ask for it again.") from None
    except (OSError, zipfile.BadZipFile, zlib.error, UnsupportedAlgorithm, LookupError, TypeError, ValueError):
        raise UnusableInput(
            "{path} is not a whole samehand export. Check the name, or copy it again.", path=path
        ) from None
    if device is not None and verified.device != device.strip().lower():
        raise UnusableInput(
            "Another device, {device}, signed the export. Ask where it came from.", device=verified.device
        )
    return verified


def _answer_from(files: Sequence[EditedFiles], case: dict[str, Any], policy: Policy, one_hand: bool) -> Result:
    def profile(sample: EditedFiles) -> Profile:
        return profile_of(pages_of(sample.originals), case["kind"], sample.edits)

    if not case.get("cheque"):
        return compare(profile(files[0]), list(map(profile, files[1:])), policy=policy, one_hand=one_hand)
    profiles = {position: profile(files[position]).to_bytes() for position in range(1, len(files))}
    mandate = cheque_jobs.StoredMandate.of_case(RecordedMandate.from_json(case["cheque"]["mandate"]), profiles)
    return cheque_jobs.judge(files[0], mandate, policy).result


def recompute(verified: Verified) -> Result:
    """Work the last answer out again from the export's originals, edits, confirmation and calibration."""
    case, answer = verified.case, verified.case["answer"]
    if answer["model"] != model_version():
        raise SamehandError(
            "The answer came from model {theirs} and this is {ours}. Install that release to recompute it.",
            theirs=answer["model"],
            ours=model_version(),
        )
    files = []
    for sample, edits in zip(case["samples"], answer["edits"], strict=True):
        originals = [Original(file["name"], verified.files[file["sha256"]]) for file in sample["files"]]
        files.append(EditedFiles(originals, edits_from_json(edits)))
    site = SiteCalibration.from_bytes(verified.files[answer["calibration"]]) if answer["calibration"] else None
    given = result_from_json(answer)
    # The threshold decides which parts of a cheque are taken for signatures, so it is the one that was in force.
    threshold = given.light_threshold if isinstance(given, ChequeResult) else LIGHT_THRESHOLD
    found = _answer_from(files, case, Policy(threshold, site), given.one_hand)
    if not _agree(given, found):
        raise SamehandError(
            "The export says log10 LR {given}, but its files give {found}. Do not rely on it.",
            given=all_log10_lrs_in_words(given.ratio),
            found=all_log10_lrs_in_words(found.ratio),
        )
    return found


def _agree(given: Result, found: Result) -> bool:
    """Tell whether both results are withheld, or each ratio that was given is found again within the tolerance."""
    if not (given.ratio and found.ratio):
        return given.ratio is found.ratio
    pairs = (given.log10_lr, found.log10_lr), (given.log10_lr_stranger, found.log10_lr_stranger)
    return all(then is None or (again is not None and abs(then - again) <= TOLERANCE) for then, again in pairs)
