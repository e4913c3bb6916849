"""A bank's day by command: cards, the register, the cheques, the review and the roster."""

import csv
import json
import signal
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from appliance.samples import Original
from appliance.settings import RetentionSettings, Settings, data_folder
from appliance.store import erasure, vault
from appliance.work import casework, cheque_jobs, enrolment
from appliance.work.service import Service
from models.evidence.light import Light
from models.evidence.notes import POOR_IMAGE
from scanner.files import encode
from tests.appliance.bank.paper import (
    MILLIMETRE,
    Corpus,
    close_together,
    file_of,
    generated,
    printed_card,
    slip,
    unlike_any,
    write_list,
)
from tests.appliance.rig import BLANK, saved, signature, two_hands, wait_for


def answers(run, header, rows):
    run("cheques", write_list(Path("day.csv"), header, rows), "-o", "answers.csv")
    with Path("answers.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def names(run):
    return sorted(each["name"] for each in json.loads(run("person", "list", "--json"))["people"])


def register(run, rows, code=0):
    listed = write_list(Path("register.csv"), "file,name,account,reference,rule", rows)
    return run("import", listed, "--signature", code=code)


def file(original):
    return saved(Path(), original)


ANN, BOB, STRANGER = 3, 4, 5
MANDATES = {"sole-any": ["Ann"], "sole-all": ["Ann"], "joint-any": ["Ann", "Bob"], "joint-all": ["Ann", "Bob"]}


class Signed(NamedTuple):
    """A cheque, and what a bank expects of it."""

    account: str
    sort: str
    signatures: list[tuple]
    light: str
    signatories: str
    words: str = ""


CHEQUES = [
    Signed("sole-any", "genuine", [(ANN, 5)], "green", "Ann"),
    Signed("sole-any", "forged", [(ANN, 0, "forged")], "red", ""),
    Signed("sole-any", "stranger", [(STRANGER, 0)], "red", "", "unlike every specimen"),
    Signed("sole-all", "genuine", [(ANN, 6)], "green", "Ann"),
    Signed("sole-all", "forged", [(ANN, 1, "forged")], "red", ""),
    Signed("sole-all", "stranger", [(STRANGER, 1)], "red", "", "unlike every specimen"),
    Signed("joint-any", "genuine", [(ANN, 7)], "green", "Ann"),
    Signed("joint-any", "genuine", [(BOB, 5)], "green", "Bob"),
    Signed("joint-any", "genuine", [(ANN, 8), (BOB, 6)], "green", "Ann;Bob"),
    Signed("joint-any", "genuine", [(BOB, 7), (BOB, 8)], "green", "Bob"),
    Signed("joint-any", "forged", [(BOB, 0, "forged")], "red", ""),
    Signed("joint-any", "stranger", [(STRANGER, 2)], "red", "", "unlike every specimen"),
    Signed("joint-all", "both", [(ANN, 9), (BOB, 9)], "green", "Ann;Bob"),
    Signed("joint-all", "both", [(BOB, 10), (ANN, 10)], "green", "Ann;Bob"),
    Signed("joint-all", "missing", [(ANN, 11)], "amber", "Ann", "Bob is missing"),
    Signed("joint-all", "twice", [(BOB, 11), (BOB, 12)], "red", "Bob", "more than once"),
    Signed("joint-all", "stranger", [(ANN, 12), (STRANGER, 3)], "red", "Ann", "Bob is missing"),
    Signed("joint-all", "forged", [(BOB, 13), (ANN, 2, "forged")], "red", "Bob"),
]
MOST_REFERRED = {"genuine": 1, "forged": 1, "both": 2}
"""So many may be amber without a cause. Under `all` the weaker signature decides, and often falls short of green."""


@pytest.mark.corpus
def test_cheques_of_real_signers_get_the_light_and_the_signatories_that_a_bank_expects(run, corpus):
    signers = Corpus(corpus)
    for signer, name in ((ANN, "Ann"), (BOB, "Bob")):
        run("enroll", name, *(signers.path(signer, number) for number in range(5)), "--signature")
    for account, people in MANDATES.items():
        run("account", "open", account, *people, "--rule", account[-3:])
    rows = []
    for number, cheque in enumerate(CHEQUES):
        paper = signers.cheque(number, *(signers.ink(*each) for each in cheque.signatures))
        rows.append((file(file_of(paper, f"{number}.jpg", synthetic=False)), cheque.account))

    referred = Counter()
    for cheque, row in zip(CHEQUES, answers(run, "file,account", rows), strict=True):
        assert row["light"] in (cheque.light, "amber") and cheque.words in row["notes"], (cheque, row)
        is_excused = cheque.light == "red" and POOR_IMAGE.text in row["notes"]
        referred[cheque.sort] += row["light"] != cheque.light and not is_excused
        if (cheque.sort, row["light"]) != ("forged", "amber"):
            assert row["signatory"] == cheque.signatories, (cheque, row)
    assert referred <= Counter(MOST_REFERRED)


def test_no_specimen_on_a_card_is_lost_or_given_to_the_wrong_person(run):
    tight = file(slip("tight.png", *([generated(1, number)] for number in range(3)), pitch=(560, 190)))
    assert "hold 3 signatures" in (said := run("enroll", "Ann", tight, "--signature")) or "3 added" in said
    joint = file(slip("joint.png", [generated(2)], [generated(3)], pitch=(560, 330)))
    assert "2 people" in run("enroll", "Bob", joint, "--signature", code=3) and names(run) == ["Ann"]
    assert "1 added" in run("enroll", "Bob", joint, "--signature", "--signer", "2")
    assert "3 added" in run("enroll", "Cy", tight, "--signature", "--box", "50,50,560,650")
    paper = printed_card([generated(1, 0), generated(1, 1)], [], [generated(2, 0)])
    card = file(file_of(np.ascontiguousarray(np.rot90(paper, 2)), "card.png"))
    assert [each["signer"] for each in json.loads(run("card", "read", card, "--json"))["signatures"]] == [1, 1, 2]


@pytest.mark.corpus
def test_two_people_who_sign_close_together_are_not_enrolled_as_one_unsaid(run, corpus):
    signers, gap = Corpus(corpus, split="train"), round(2 * MILLIMETRE)
    ann, bob = signers.ink(0, 0), signers.ink(1, 0)
    row = file(Original("row.png", encode([close_together([ann, bob], gap)])))
    column = file(Original("column.png", encode([close_together([ann, bob], gap, in_column=True)])))
    assert "close together" in run("enroll", "Ann", column, "--signature", code=3) and names(run) == []
    said = run("enroll", "Ann", column, "--signature", "--box", f"60,60,9999,{len(ann) + 30}")
    assert "1 added" in said and "taken for one" not in said
    assert "taken for one" in run("enroll", "Both", row, "--signature", "--signer", 1)
    assert "taken for one" not in run("enroll", "Bob", signers.path(1, 0), "--signature")


def test_two_folders_of_one_name_are_two_people_and_one_folder_twice_is_one(run):
    for writer in (1, 2):
        (folder := Path(f"branch-{writer}/John Smith")).mkdir(parents=True)
        saved(folder, signature(writer))
    assert ["another person" in run("import", f"branch-{each}", "--signature") for each in (1, 2, 2)] == [0, 1, 0]
    assert names(run) == ["John Smith"] * 2


def test_a_register_names_its_failures_weakens_no_mandate_and_adds_nothing_twice(run):
    one, two = file(signature(1)), file(signature(2))
    rows = [(one, "Ann", "001", "", ""), (two, "Ann", "002", "", "all"), (file(BLANK), "Bob", "002", "", "")]
    rows += [(file(signature(3)), "Cy", "003", "", "all"), (two, "", "003", "", "all")]
    said = register(run, rows, code=3)
    assert all(f"line {line}:" in said for line in (4, 5, 6))
    assert "0 samples added, 2 already there" in register(run, rows, code=3)
    assert run("account", "list").splitlines() == ["002\topen\tall\tAnn; Bob", "001\topen\tany\tAnn"]
    assert names(run) == ["Ann", "Ann", "Bob"]
    run("person", "erase", "Bob", "--yes")
    assert "incomplete" in run("account", "show", "002")


def test_a_register_gives_no_file_to_two_people_but_parts_a_joint_card_by_its_boxes(run):
    own, joint = file(signature(1)), file(slip("joint.png", [generated(2)], [generated(3)], pitch=(560, 330)))
    rows = [(own, "Ann", "1", ""), (own, "Bob", "2", ""), (own, "Ann", "3", "")]
    rows += [(joint, "Cy", "4", "60 60 520 260"), (joint, "Di", "4", "60 390 520 260")]
    listed = write_list(Path("register.csv"), "file,name,account,box", rows)
    for summary in ("4 samples added, 0 already there and 1", "0 samples added, 4 already there and 1"):
        said = run("import", listed, "--signature", code=3)
        assert f"line 3: {own.name} is already enrolled for Ann" in said and summary in said
    assert names(run) == ["Ann", "Ann", "Cy", "Di"] and len(run("account", "list").splitlines()) == 3
    assert "1 samples added, 4 already there" in run("import", listed, "--signature", "--confirm")


def test_a_register_fails_a_date_in_the_future_and_a_sheet_in_two_hands(run):
    listed = write_list(Path("register.csv"), "file,name,account", [(file(two_hands()), "Ann", "1")])
    said = run("import", listed, "--date", "2999-01-01", code=3)
    assert all(words in said for words in ("line 2:", "in the future", "two hands"))
    assert names(run) == [] and not run("account", "list")


def test_a_day_is_judged_once_reviewed_counted_and_kept_as_it_was_judged(run):
    register(run, [(file(signature(writer)), name, "007", name, "any") for writer, name in ((1, "=Ann"), (2, "Bob"))])
    own, other = file(signature(1, 1)), file(unlike_any())
    rows = [(own, "007", "10.50", "a"), (other, "007", "1,200.00", ""), (own, "007", "9000", "")]
    rows += [(other, "007", "5", "a"), (own, "7", "1", ""), (own, "007", "1.234", ""), (file(BLANK), "007", "", "")]
    given = answers(run, "file,account,amount,item", rows)
    assert [row["case"] for row in given] == ["1", "2", "3", "1", "", "", ""] and given[0]["signatory"] == "'=Ann"
    assert [row["light"] for row in given[1:]] == ["red", "amber", "amber", "", "", ""]
    words = ["presented before", "not been judged", "leading zeros", "ambiguous", "blank"]
    assert all(each in row["notes"] + row["error"] for each, row in zip(words, given[2:], strict=True))
    assert answers(run, "file,account,amount,item", rows) == given

    assert [line.split(",")[0] for line in run("review", "list").splitlines()[1:3]] == ["3", "2"]
    run("review", "pay", 2, "--reason", "Phoned")
    assert "already decided" in run("review", "return", 2, code=2)
    assert "2,,007,1200.00,,red,pay,Phoned" in run("review", "decisions")
    counted = json.loads(run("stats", "--json"))
    assert (counted["cases"], counted["lights"]["red"], counted["overturns"]["overturned"]) == (3, 1, 1)
    assert counted["refusals"] == {"blank": 1, "unknown_account": 1, "unreadable_cell": 1}
    assert json.loads(run("stats", "--to", "2020-01-01", "--json"))["cases"] == 0

    run("backup", "before.backup")
    run("account", "remove", "007", "Bob")
    run("account", "close", "007")
    run("restore", "before.backup", "--replace")
    assert run("account", "list") == "007\tclosed\tany\t=Ann\n"
    assert "is closed" in answers(run, "file,account", [(own, "007")])[0]["error"]
    assert "=Ann; Bob" in run("case", "show", 1)
    with vault.open_unattended(data_folder()) as store:
        edited = casework.edit(
            Service(store, Settings()), "Eve", 3, 0, 0, lambda old: replace(old, masks=((0, 0, 9, 9),))
        )
    assert (len(edited.answers), edited.answer.result.notes[0].topic) == (2, "presented_before")
    run("case", "export", 1, "-o", "case.zip")
    assert "Recomputed" in run("verify", "case.zip", "--recompute")
    run("person", "erase", "Bob", "--yes")
    assert json.loads(run("stats", "--json"))["cases"] == 0 and "whole" in run("audit", "verify")


def test_an_item_that_a_spreadsheet_has_grouped_in_thousands_keeps_its_case(run):
    register(run, [(file(signature(1)), "Ann", "1", "", "")])
    rows = [(file(signature(1, 1)), "1", item) for item in ("88001", "88,001", "88\u00a0001")]
    assert [row["case"] for row in answers(run, "file,account,item", rows)] == ["1"] * 3


def test_a_killed_run_goes_on_where_it_stopped(run):
    register(run, [(file(signature(1)), "Ann", "1", "", "")])
    rows = [(file(signature(1, number)), "1") for number in range(1, 5)]
    listed = write_list(Path("day.csv"), "file,account", rows)
    command = [sys.executable, "-m", "appliance.cli", "cheques", listed, "-o", "answers.csv", "--jobs", "1"]
    with vault.open_unattended(data_folder()) as store:

        def filed():
            with store.reading() as db:
                return db.value("SELECT count(*) FROM cases")

        # In a session of its own, Linux does not let the other tests starve its worker, which has the lowest priority.
        with subprocess.Popen(command, start_new_session=True) as process:
            try:
                wait_for(lambda: filed() or process.poll() is not None)
            finally:
                process.kill()
        before = filed()
        assert process.returncode == -signal.SIGKILL and 0 < before < len(rows) and not Path("answers.csv").exists()
        assert f"of which {before} had a case already" in run(*command[3:]) and filed() == len(rows)
    given = answers(run, "file,account", rows)
    assert [(row["case"], row["signatory"]) for row in given] == [(case, "Ann") for case in "1234"]
    assert not any("presented before" in row["notes"] for row in given) and "whole" in run("audit", "verify")


def test_a_small_amber_cheque_is_paid_by_policy_and_skips_the_queue(run, monkeypatch):
    register(run, [(file(signature(1)), "Ann", "1", "", "")])
    (data_folder() / "settings.toml").write_text("[cheques]\npay_below = 50")
    judge = cheque_jobs.judge

    def amber(*arguments):
        outcome = judge(*arguments)
        return outcome._replace(result=replace(outcome.result, light=Light.AMBER, notes=()))

    monkeypatch.setattr(cheque_jobs, "judge", amber)
    (given,) = answers(run, "file,account,amount", [(file(signature(1, 1)), "1", "5")])
    assert given["light"] == "amber" and "pay by policy" in given["notes"]
    assert run("review", "decisions").count("pay by policy") == 1 and len(run("review", "list").splitlines()) == 1


def test_retention_spares_the_signatories_of_an_open_account(run):
    register(run, [(file(signature(writer)), name, name, "", "") for writer, name in ((1, "Open"), (2, "Closed"))])
    run("account", "close", "Closed")
    with vault.open_unattended(data_folder()) as store:
        with store.writing() as db:
            db.run("UPDATE people SET last_used = '2020'")
            db.run("UPDATE accounts SET changed = '2020'")
        assert erasure.expire(store, RetentionSettings(0, 30)) == 2
    assert names(run) == ["Open"] and run("account", "list") == "Open\topen\tany\tOpen\n"


def test_a_roster_reaches_only_paired_devices_and_an_older_one_revives_nobody(run, monkeypatch):
    def at(device):
        monkeypatch.setenv("SAMEHAND_DATA", str(Path(device).resolve()))

    fingerprints = {}
    for device in "ba":
        at(device)
        fingerprints[device] = run("roster", "identity", f"{device}.device").strip()
    people = enumerate(("Ann", "Bob", "Zebedee"), 1)
    register(run, [(file(signature(writer)), name, "1", "", "all") for writer, name in people])
    assert "not from the device" in run("roster", "pair", "b.device", fingerprints["a"], code=3)
    run("roster", "pair", "b.device", fingerprints["b"])
    run("roster", "export", "old")
    run("account", "remove", "1", "Bob")
    run("person", "erase", "Zebedee", "--yes")
    run("account", "rule", "1", "all")
    with vault.open_unattended(Path("a").resolve()) as store:
        enrolment.rename(store, "Eve", 2, "Robert", "C-2")
    run("roster", "export", "new")
    content = Path("old").read_bytes()
    assert b"Zebedee" not in content and b"PNG\r\n" not in content
    Path("altered").write_bytes(content[:5000] + bytes([content[5000] ^ 1]) + content[5001:])

    at("b")
    assert "not paired" in run("roster", "import", "old", code=3)
    run("roster", "pair", "a.device", fingerprints["a"])
    assert "altered" in run("roster", "import", "altered", code=3) and names(run) == []
    assert "3 people and 3 samples" in run("roster", "import", "old")
    run("roster", "import", "new")
    assert "0 people and 0 samples" in run("roster", "import", "old")
    assert names(run) == ["Ann", "Robert"] and run("account", "list") == "1\topen\tall\tAnn\n"
    assert answers(run, "file,account", [(file(signature(1, 1)), "1")])[0]["signatory"] == "Ann"
    run("roster", "export", "back")
    at("a")
    assert "0 people and 0 samples added, 0 accounts" in run("roster", "import", "back")
