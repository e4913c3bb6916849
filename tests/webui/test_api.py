import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest

from appliance.samples import Original
from appliance.system.selftest import SelfTestFailed
from appliance.work import export
from tests.appliance.rig import BLANK, sheet, signature, two_hands, whole_box
from tests.appliance.store.records import add_case, add_person
from tests.webui.visitors import uploads

SCHEMATHESIS = """
# A file of random bytes fits the schema, and is rightly refused as no sample.
[checks.positive_data_acceptance]
expected-statuses = ["2xx", "404", "409", "422"]

[[operations]]
exclude-method = "DELETE"
parameters = {{ case_id = {case}, person_id = {person} }}
"""


@pytest.fixture(scope="module")
def enrolled(site):
    people = {}
    for writer in (1, 2):
        fields = {"name": f"Writer {writer}", "obtained": "witnessed", "consent": "true", "written_on": "2026-03-01"}
        people[writer] = site.api("POST", "/people", "clerk", files=uploads(files=[sheet(writer)]), data=fields).json()
    return {writer: each["person"]["id"] for writer, each in people.items()}


def signatures(site, **fields):
    files = uploads(questioned=[signature(1, 1)], known=[signature(1, 0)])
    return site.api("POST", "/compare", "clerk", files=files, data={"kind": "signature", **fields})


def test_a_tellers_day(site, enrolled, tmp_path):
    fields = {"person": enrolled[1], "reference": "cheque 17"}
    case = site.api("POST", "/compare", "clerk", files=uploads(questioned=[sheet(1, 1)]), data=fields).json()
    assert case["answer"]["log10_lr"] > 0 and case["person"] == "Writer 1"
    assert case["samples"][0]["files"] == [{"name": sheet(1, 1).name, "sha256": sheet(1, 1).sha256}]
    assert case["samples"][1]["provenance"]["written_on"] == "2026-03-01"
    path = f"/cases/{case['id']}"
    assert site.api("POST", f"{path}/refer", "clerk").json()["status"] == "referred"
    assert [each["id"] for each in site.api("GET", "/cases?status=referred&query=cheque").json()["cases"]] == [
        case["id"]
    ]
    concluded = site.api("POST", f"{path}/conclusions", "examiner", json={"step": -1}).json()
    assert concluded["conclusions"][0]["blind"] and concluded["answer"] == case["answer"]
    assert site.api("GET", f"{path}/report", "clerk").content.startswith(b"%PDF")
    (tmp_path / "case.zip").write_bytes(site.api("GET", f"{path}/export", "examiner").content)
    assert sheet(1, 1).content in export.verify(tmp_path / "case.zip").files.values()


def test_a_withheld_ratio_is_null_and_referred_until_one_hand_is_confirmed(site, enrolled):
    def post(path, **fields):
        return site.api("POST", path, "examiner", files=uploads(questioned=[two_hands()]), data=fields).json()

    case = post("/compare", person=enrolled[1])
    assert (case["status"], case["answer"]["light"], case["answer"]["sources"]) == ("referred", "amber", {})
    assert [case["answer"][name] for name in ("log10_lr", "interval", "opinion")] == [None] * 3
    confirmed = post("/compare", person=enrolled[1], one_hand="true")["answer"]
    assert confirmed["one_hand"] and confirmed["log10_lr"] is not None
    shortlist = post("/identify")
    assert not shortlist["match"] and {each["log10_lr"] for each in shortlist["candidates"]} == {None}
    assert None not in {each["log10_lr"] for each in post("/identify", one_hand="true")["candidates"]}


def test_a_box_says_which_writing_is_meant_and_the_answer_says_what_was_used(site, enrolled, tmp_path):
    def post(**fields):
        files = uploads(questioned=[two_hands()])
        return site.api("POST", "/compare", files=files, data={"person": enrolled[1], **fields})

    assert post().json()["answer"]["other_hand"]["questioned"]
    case = post(box=whole_box(sheet(1, 1))).json()
    answer = site.api("GET", f"/cases/{case['id']}").json()["answer"]
    assert (answer["light"], answer["other_hand"]) == ("green", {"questioned": [], "known": []})
    (questioned,), (known,) = answer["found"]["questioned"], answer["found"]["known"]
    assert (questioned["file"], questioned["page"], known["file"]) == (two_hands().name, 1, sheet(1).name)
    assert questioned["box"][1] + questioned["box"][3] < int(whole_box(sheet(1, 1)).split(",")[3])
    (tmp_path / "case.zip").write_bytes(site.api("GET", f"/cases/{case['id']}/export").content)
    assert export.recompute(export.verify(tmp_path / "case.zip")).log10_lr == answer["log10_lr"]
    assert [post(box=box).status_code for box in ("1,2,3", "0,0,0,5", "9000,0,5,5")] == [400, 400, 422]


def test_a_signature_has_a_ratio_against_a_stranger_in_its_answer_and_in_the_schema(site):
    answer = signatures(site).json()["answer"]
    assert answer["log10_lr_stranger"] == answer["stranger"]["log10_lr"] and "never seen" in str(answer["stranger"])
    schemas = site.api("GET", "/openapi.json").json()["components"]["schemas"]
    assert set(schemas["StrangerRatio"]["required"]) == set(answer["stranger"])
    assert all({"log10_lr_stranger", "stranger"} <= set(schemas[name]["required"]) for name in ("Answer", "Candidate"))


def test_a_confirmed_signature_is_added_listed_and_withdrawn(site):
    fields = {"name": "Signer 3", "kind": "signature"}
    person = site.api("POST", "/people", files=uploads(files=[signature(3, 0)]), data=fields).json()["person"]["id"]
    fields = {"person": person, "kind": "signature"}
    case_id = site.api("POST", "/compare", files=uploads(questioned=[signature(3, 1)]), data=fields).json()["id"]
    add, listed = f"/cases/{case_id}/reference", f"/people/{person}/samples"
    assert site.api("POST", add, "examiner").json()["code"] == "conflict"
    site.api("POST", f"/cases/{case_id}/conclusions", "examiner", json={"step": 3})
    added = site.api("POST", add, data={"consent": "true"})
    sample = added.json()
    assert (added.status_code, sample["actor"], sample["provenance"]["consent"]) == (201, "token:administrator", True)
    assert (sample["confirmation"]["case_id"], sample["confirmation"]["examiner"]) == (case_id, "token:examiner")
    assert site.api("GET", listed, "clerk").json()["samples"][1:] == [sample]
    assert [site.api("DELETE", f"{listed}/{sample['id']}", "examiner").status_code for _ in range(2)] == [204, 404]
    assert site.api("POST", add, "examiner").status_code == 201
    site.api("POST", f"/cases/{case_id}/conclusions", "examiner", json={"step": -2})
    assert [each["confirmation"] for each in site.api("GET", listed).json()["samples"]] == [None]


def test_identify_ranks_the_writer_first(site, enrolled):
    shortlist = site.api("POST", "/identify", "examiner", files=uploads(questioned=[sheet(2, 1)])).json()
    assert [each["id"] for each in shortlist["candidates"]] == [enrolled[2], enrolled[1]]


@pytest.mark.parametrize(
    ("questioned", "words"),
    [
        (BLANK, "blank.png: The page is blank"),
        (Original("empty.png", b""), "empty"),
        (Original("cut.png", sheet().content[:2000]), "cut short"),
        (sheet(1), "copies of the same"),
        (sheet(1, script="arabic"), "No handwriting in this script"),
    ],
    ids=lambda each: getattr(each, "name", ""),
)
def test_what_cannot_be_judged_is_refused_and_not_kept(site, enrolled, questioned, words):
    before = site.api("GET", "/cases").json()
    refused = site.api("POST", "/compare", files=uploads(questioned=[questioned]), data={"person": enrolled[1]})
    assert (refused.status_code, refused.json()["code"]) == (422, "unusable_input") and words in refused.json()[
        "message"
    ]
    assert site.api("GET", "/cases").json() == before


@pytest.mark.parametrize(
    "stray",
    [{"params": {"persn": "1"}}, {"data": {"persn": "1"}}, {"files": {"persn": ("card.png", b"x")}}],
    ids=["query", "form", "file"],
)
def test_every_operation_refuses_a_field_that_it_does_not_know(site, stray):
    paths = site.api("GET", "/openapi.json").json()["paths"]
    assert "/status" in paths
    for path, operations in paths.items():
        for method in operations:
            refused = site.api(method, re.sub(r"{\w+}", "999999", path), **stray)
            assert (refused.status_code, refused.json()["code"]) == (400, "bad_request"), (method, path)
            assert "persn" in refused.json()["message"], (method, path)


def test_a_known_field_in_the_wrong_place_is_refused(site):
    assert "'kind'" in site.api("POST", "/compare?kind=signature").json()["message"]
    assert "'limit'" in site.api("GET", "/cases", data={"limit": 1}).json()["message"]
    assert "'txet'" in site.api("POST", "/cases/1/notes", json={"text": "a", "txet": "b"}).json()["message"]
    assert site.api("GET", "/status?persn=1", None).status_code == 401


def test_a_full_queue_answers_busy_and_the_rest_still_answers(site):
    with ExitStack() as jobs:
        for _ in range(site.station.settings.server.queue):
            jobs.enter_context(site.station.admission.admit())
        busy = signatures(site)
        assert (busy.status_code, busy.json()["code"], busy.headers["Retry-After"]) == (503, "busy", "2")
        assert site.api("GET", "/status").json()["self_test"] == "passed"
    assert signatures(site).status_code == 201


def test_a_killed_worker_costs_no_case(site):
    first = signatures(site).json()
    os.kill(site.station.workers.call(os.getpid), signal.SIGKILL)
    assert signatures(site).json()["answer"]["log10_lr"] == first["answer"]["log10_lr"]


def test_no_opinion_is_given_after_a_failed_self_test(site, monkeypatch):
    monkeypatch.setattr(site.station, "failure", SelfTestFailed("Wrong."))
    assert signatures(site).json()["code"] == "self_test_failed"


def test_a_large_upload_never_touches_the_disk(site, monkeypatch):
    def spooled(*arguments, **options):
        raise AssertionError("The upload was spooled")

    monkeypatch.setattr("werkzeug.formparser.SpooledTemporaryFile", spooled)
    padded = Original("large.png", signature(1, 1).content + bytes(5_000_000))
    given = site.api(
        "POST", "/compare", files=uploads(questioned=[padded], known=[signature()]), data={"kind": "signature"}
    )
    assert given.status_code == 201


def test_schemathesis_finds_no_fault(site, enrolled, tmp_path):
    """Its default checks are all but that of the response time, which `--checks all` would add."""
    config = SCHEMATHESIS.format(case=signatures(site).json()["id"], person=enrolled[1])
    (tmp_path / "schemathesis.toml").write_text(config)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{site.url}/api/v1/openapi.json"]
    options = ["--max-examples", "8", "--seed", "1", "--generation-database", "none", "--request-timeout", "120"]
    options += ["--suppress-health-check", "all", "--header", f"Authorization: Bearer {site.tokens['administrator']}"]
    environment = os.environ | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
    run = subprocess.run([*command, *options], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


def test_a_further_questioned_file_neither_outvotes_the_first_nor_counts_twice(site):
    def compared(*questioned):
        return site.api("POST", "/compare", files=uploads(questioned=questioned, known=[sheet(1, 0)]))

    line = sheet(3, 3, lines=1)
    assert "repeats" in compared(line, line).json()["message"]
    assert compared(line, sheet(1, 1)).json()["answer"]["log10_lr"] is None


def test_an_examiner_renames_a_person_and_sets_a_cases_reference(site):
    store = site.station.service.store
    person, other = add_person(store, "Anne", reference="R-1"), add_person(store, "Bob", reference="R-2")
    case_id = add_case(store, 1, person_id=person)

    def changed(path, **fields):
        return site.api("PATCH", path, "examiner", json=fields)

    renamed = changed(f"/people/{person}", name="Amina").json()
    assert (renamed["name"], renamed["reference"]) == ("Amina", "R-1")
    wrong = [{"reference": "R-2"}, {"name": "Bob", "reference": ""}, {"name": " "}]
    assert [changed(f"/people/{person}", **fields).status_code for fields in wrong] == [409, 409, 400]
    assert site.api("PATCH", f"/people/{person}").status_code == 400
    assert changed(f"/people/{person}", reference="").json() == renamed | {"reference": ""}
    case = changed(f"/cases/{case_id}", reference="file 12").json()
    assert (case["reference"], case["person"]) == ("file 12", "Amina")
    with store.reading() as db:
        logged = db.column("SELECT action FROM audit WHERE actor = 'token:examiner' ORDER BY id")
    assert logged[-4:] == ["person.renamed", "person.renamed", "case.referenced", "answer.seen"]
    for each in (person, other):
        site.api("DELETE", f"/people/{each}")
