"""Stored samples: originals byte for byte, and the analysis that can be made again from them."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Any

from appliance.samples import (
    Confirmation,
    Extraction,
    Original,
    PageAnalyses,
    PageAnalysis,
    PageRecord,
    Provenance,
    Sample,
    edits_from_json,
    edits_to_json,
)
from appliance.store import audit
from appliance.store.bank import roster_ids
from appliance.store.database import NotFound, Transaction, now
from models.edits import Edits
from models.evidence.opinion import Kind
from scanner.errors import UnusableInput


class NothingEnrolled(UnusableInput):
    """A person or an account has no sample that the questioned one can be compared with."""


@dataclass(frozen=True)
class StoredSample:
    id: int
    person_id: int | None
    enrolled: bool
    kind: Kind
    script: str
    synthetic: bool
    model: str
    """The extraction version that made its profile, or that refused it."""
    pages: tuple[PageRecord, ...]
    edits: Edits
    provenance: Provenance
    created: str
    actor: str
    files: tuple[dict[str, Any], ...]
    """The name and SHA-256 of each original."""
    confirmation: Confirmation | None
    """Only a reference that was a case's questioned signature has one."""
    source: str | None

    @property
    def digests(self) -> tuple[str, ...]:
        return tuple(file["sha256"] for file in self.files)

    @property
    def places_found(self) -> int:
        """This is how many signatures, or pages of writing, were found when it was stored."""
        return sum(len(page.found) for page in self.pages)


def add(
    db: Transaction, actor: str, sample: Sample, person_id: int | None = None, confirmation: Confirmation | None = None
) -> int:
    extraction = sample.extraction
    sample_id = db.insert(
        "samples",
        person_id=person_id,
        enrolled=person_id is not None,
        kind=extraction.kind,
        script=extraction.script,
        synthetic=extraction.synthetic,
        model=extraction.model,
        leaves=json.dumps(list(map(asdict, extraction.pages))),
        edits=json.dumps(edits_to_json(sample.edits)),
        provenance=json.dumps(asdict(sample.provenance)),
        confirmation=json.dumps(asdict(confirmation)) if confirmation else None,
        source=sample.source,
        created=now(),
        actor=actor,
    )
    for original in sample.originals:
        db.insert("originals", sample_id=sample_id, sha256=original.sha256, **vars(original))
    db.insert("analyses", sample_id=sample_id, words=extraction.words, profile=extraction.profile)
    if len(extraction.pages) > 1:
        add_page_analyses(db, sample_id, extraction.by_page)
    return sample_id


def add_page_analyses(db: Transaction, sample_id: int, analyses: PageAnalyses) -> None:
    """Keep the profiles of a sample's pages, unless it has been erased meanwhile."""
    query = "INSERT OR IGNORE INTO page_analyses SELECT id, ?, ? FROM samples WHERE id = ?"
    for digest, analysis in analyses.items():
        db.run(query, digest, analysis.profile, sample_id)


def page_analyses(db: Transaction, sample_id: int) -> PageAnalyses:
    rows = db.execute("SELECT digest, profile FROM page_analyses WHERE sample_id = ?", (sample_id,))
    return {digest: PageAnalysis(its_profile) for digest, its_profile in rows}


def get(db: Transaction, sample_id: int) -> StoredSample:
    if not (rows := db.rows("SELECT * FROM samples WHERE id = ?", sample_id)):
        raise NotFound("There is no such sample. It may have been erased.")
    row = rows[0]
    parsed: dict[str, Any] = {
        "enrolled": bool(row["enrolled"]),
        "synthetic": bool(row["synthetic"]),
        "pages": tuple(PageRecord(**page) for page in json.loads(row.pop("leaves"))),
        "edits": edits_from_json(json.loads(row["edits"])),
        "provenance": Provenance(**json.loads(row["provenance"])),
        "confirmation": Confirmation(**json.loads(row["confirmation"])) if row["confirmation"] else None,
        "files": tuple(db.rows("SELECT name, sha256 FROM originals WHERE sample_id = ? ORDER BY id", sample_id)),
    }
    return StoredSample(**row | parsed)


def of_case(db: Transaction, case_id: int) -> tuple[StoredSample, ...]:
    """Return a case's samples in their order, each with the provenance that it has in that case."""
    rows = db.execute("SELECT sample_id, provenance FROM case_samples WHERE case_id = ? ORDER BY position", (case_id,))
    return tuple(replace(get(db, each), provenance=Provenance(**json.loads(stored))) for each, stored in rows)


def enrolled(db: Transaction, person_id: int) -> list[StoredSample]:
    ids = db.column("SELECT id FROM samples WHERE person_id = ? AND enrolled ORDER BY id", person_id)
    return [get(db, sample_id) for sample_id in ids]


def other_holder(db: Transaction, sample: Sample | StoredSample, person_id: int) -> int | None:
    """Find someone else who has these very files in use, with the same part of them."""
    query = """
        SELECT samples.id FROM originals JOIN samples ON samples.id = sample_id
        WHERE sha256 = ? AND enrolled AND person_id != ?
    """
    others = (get(db, each) for each in db.column(query, sample.digests[0], person_id))
    return next((each.person_id for each in others if each.edits == sample.edits), None)


def holds(db: Transaction, person_id: int | None, source: str) -> bool:
    return bool(db.value("SELECT 1 FROM samples WHERE person_id = ? AND +source = ? AND enrolled", person_id, source))


def originals(db: Transaction, sample_id: int) -> tuple[Original, ...]:
    rows = db.rows("SELECT name, content FROM originals WHERE sample_id = ? ORDER BY id", sample_id)
    return tuple(Original(**row) for row in rows)


def profile(db: Transaction, sample_id: int) -> bytes | None:
    return db.value("SELECT profile FROM analyses WHERE sample_id = ?", sample_id)


def words(db: Transaction, sample_id: int) -> bytes | None:
    return db.value("SELECT words FROM analyses WHERE sample_id = ?", sample_id)


def replace_extraction(db: Transaction, sample_id: int, model: str, extraction: Extraction | None) -> None:
    """Keep a new model's analysis, or None if that model refuses the sample."""
    script, new_words, new_profile = (
        (extraction.script, extraction.words, extraction.profile) if extraction else (None,) * 3
    )
    db.run("UPDATE samples SET model = ?, script = coalesce(?, script) WHERE id = ?", model, script, sample_id)
    db.run("UPDATE analyses SET words = ?, profile = ? WHERE sample_id = ?", new_words, new_profile, sample_id)
    db.run("DELETE FROM page_analyses WHERE sample_id = ?", sample_id)
    if extraction and len(extraction.pages) > 1:
        add_page_analyses(db, sample_id, extraction.by_page)


def people_with_stale(db: Transaction, model: str) -> list[int]:
    query = "SELECT person_id FROM samples INDEXED BY enrolled_by_model WHERE enrolled AND model {} ?"
    return sorted({person for side in "<>" for person in db.column(query.format(side), model)})


def set_provenance(
    db: Transaction, actor: str, sample_id: int, provenance: Provenance, case_id: int | None = None
) -> None:
    """Describe a sample for this case and for later ones. Other cases keep the provenance that they had."""
    person_id, stored = get(db, sample_id).person_id, json.dumps(asdict(provenance))
    db.run("UPDATE samples SET provenance = ? WHERE id = ?", stored, sample_id)
    db.run("UPDATE case_samples SET provenance = ? WHERE sample_id = ? AND case_id = ?", stored, sample_id, case_id)
    audit.record(db, actor, "sample.described", case_id, person_id, sample=sample_id)


def set_enrolled(db: Transaction, sample_id: int, person_id: int) -> None:
    db.run("UPDATE samples SET person_id = ?, enrolled = 1 WHERE id = ?", person_id, sample_id)


def withdraw(db: Transaction, actor: str, sample: StoredSample) -> None:
    """Stop using an enrolled sample. It is erased, unless a case was answered with it: then it goes with that case."""
    roster_ids.bury(db, "samples", sample.id)
    db.run("UPDATE samples SET enrolled = 0 WHERE id = ?", sample.id)
    drop_if_unused(db, sample.id)
    case_id = sample.confirmation.case_id if sample.confirmation else None
    audit.record(db, actor, "sample.withdrawn", case_id, sample.person_id, sample=sample.id)


def mark_stale(db: Transaction, person_id: int) -> None:
    """Have a person's samples analysed again, and so their gallery entries rebuilt, when they are next needed."""
    db.run("UPDATE samples SET model = '' WHERE person_id = ? AND enrolled", person_id)


def drop_if_unused(db: Transaction, sample_id: int) -> None:
    db.run(
        "DELETE FROM samples WHERE id = ? AND NOT enrolled"
        " AND NOT EXISTS (SELECT 1 FROM case_samples WHERE sample_id = samples.id)",
        sample_id,
    )
