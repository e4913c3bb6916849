"""Made the files in this folder, from synthetic specimens. It runs only with release 0.2.0 on PYTHONPATH.

The files stand for what users have stored, so they are never made again with later code.
"""

import json
import os
from dataclasses import replace
from pathlib import Path

from appliance.work.office import Office, update_gallery
from models.evidence.weighing import SiteCalibration, calibrations

from appliance.samples import Original, Provenance, keeping
from appliance.settings import load_settings
from appliance.store import audit, backup, cases, erasure, samples, users, vault
from appliance.validation import site
from appliance.work import casework, enrolment, export
from models.runtime import model_version
from scanner.files import encode
from scanner.specimens import Specimen, draw

HERE = Path(__file__).parent
DATA = HERE / "data"
SETTINGS = """\
[counter]
site = "فرع الميناء"
language = "en"
light_threshold = 1.5
clear_seconds = 90

[scanner]
device = "none"
dpi = 400
timeout_seconds = 45
options = { source = "ADF", swcrop = false }

[server]
certificate = ""
private_key = ""
hosts = ["counter1.branch.example"]
idle_minutes = 20
workers = 2
queue = 3

[retention]
case_days = 36500
person_days = 36000

[pins]
green = 4
"""

os.environ["SAMEHAND_KEY"] = str(HERE / "key")
store = vault.open_unattended(DATA)
(DATA / "settings.toml").write_text(SETTINGS)
office = Office(store, load_settings(DATA))
WITNESSED = Provenance("2026-03-04", "witnessed", "original", True)


def sample(name, specimen):
    page = draw(specimen)
    page = replace(page, grey=page.grey | 31)  # Eight levels of grey make a small file.
    return office.sample([Original(name, encode([page]))], specimen.kind, WITNESSED)


def text(writer, sheet):
    return sample(f"text-{writer}-{sheet}.png", Specimen(writer, sheet=sheet, lines=2))


def signature(writer, sheet):
    return sample(f"signature-{writer}-{sheet}.png", Specimen(writer, kind="signature", sheet=sheet))


with store.writing() as db:
    for name, role in (("Root", "administrator"), ("Eve", "examiner"), ("Carl", "clerk")):
        users.add(db, "set-up", name, role, users.hashed("correct horse battery"))
    token = users.add_token(db, "Root", "till 3", "examiner")

ann = enrolment.enrol(office, "Carl", enrolment.Name("Ann O'Neil", "C-1"), [text(1, 0)]).person
layla = enrolment.enrol(office, "Carl", enrolment.Name("ليلى حداد", "C-2"), [signature(1, 0), signature(1, 1)]).person
gone = enrolment.enrol(office, "Carl", enrolment.Name("Zebedee"), [signature(3, 0)]).person
erasure.erase_person(store, "Root", gone.id)

case = casework.open_case(office, "Carl", text(1, 1), [], ann.id, "LOAN-7")
page = case.samples[0].leaves[0]
box = 0, 0, page.width * 3 // 4, page.height
casework.edit(office, "Eve", case.id, 0, 0, lambda old: replace(keeping(old, [box]), lexicon=("the",)))
with store.writing() as db:
    cases.set_status(db, "Carl", case.id, "referred")
    cases.add_note(db, "Eve", case.id, "The loops are alike.")
    cases.conclude(db, "Eve", case.id, 2, "Probably one writer.")

site.adopt(DATA, SiteCalibration(model_version(), {"signature": calibrations("signature", None)}))
cheque = casework.open_case(office, "Carl", signature(2, 2), [], layla.id, "CHEQUE-9")
(HERE / "case.zip").write_bytes(export.export(store, "Eve", cheque.id))

with store.writing() as db:
    # This is what the release stored when a worker died twice while it re-extracted a sample.
    samples.renew(db, samples.enrolled(db, layla.id)[1].id, model_version(), None)
    update_gallery(db, layla.id)
code = vault.issue_recovery_code(store, "Root")
backup.back_up(store, "Root", HERE / "store.backup")
with store.reading() as db:
    entries, head = audit.verify(db)
    stored = [export.case_to_json(cases.get(db, each.id)) for each in (case, cheque)]
facts = {"token": token, "recovery_code": code, "entries": entries, "head": head, "cases": stored}
facts["device"] = export.device_fingerprint(store)
(HERE / "facts.json").write_text(json.dumps(facts, indent=1, ensure_ascii=False) + "\n")
store.scrub()
store.close()
for lock in DATA.glob("*.lock"):
    lock.unlink()
