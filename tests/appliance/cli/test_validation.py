import csv
import json
import re
import shutil
from collections import defaultdict

import numpy as np
import pytest
from PIL import Image

from appliance.cli import main
from appliance.system.selftest import SPECIMENS
from models.validation.metrics import cllr
from tests.appliance.reports.test_case import text_of
from tests.appliance.rig import saved, signature

PAIRS = [
    ("latin-same.png", "latin-known.png", 1),
    ("latin-other.png", "latin-known.png", 0),
    ("latin-other.png", "latin-known.png;latin-same.png", 0),
    ("blank.png", "latin-known.png", 1),
]


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    shutil.copytree(SPECIMENS, tmp_path, dirs_exist_ok=True)
    Image.new("L", (900, 600), 255).save(tmp_path / "blank.png")
    monkeypatch.setenv("SAMEHAND_DATA", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    def run(*arguments):
        code = main(list(map(str, arguments)))
        return code, "".join(capsys.readouterr())

    return run


def write(name, header, rows, spreadsheet=False):
    with open(name, "w", newline="", encoding="utf-8-sig" if spreadsheet else "utf-8") as file:  # noqa: PTH123
        writer = csv.writer(file, **({"delimiter": ";"} if spreadsheet else {"lineterminator": "\n"}))
        empty = [[""] * len(header), []] * spreadsheet
        writer.writerows([[name.title() for name in header] if spreadsheet else header, *empty, *rows, *empty])
    return name


def test_validate_scores_the_answers_of_batch_however_the_list_was_saved(run, tmp_path):
    header = ("questioned", "known", "same")
    plain, exported = write("plain.csv", header, PAIRS), write("saved.csv", header, PAIRS, spreadsheet=True)
    code, printed = run("validate", plain, "--report", "report.pdf", "--jobs", 1)
    assert code == 0 and "4 pairs, 1 refused" in printed
    assert run("validate", exported, "--report", "report.pdf", "--jobs", 1) == (0, printed)
    run("batch", plain, "-o", "answers.csv", "--jobs", 1)
    ratios = [float(row["log10_lr"] or 0) for row in csv.DictReader((tmp_path / "answers.csv").open())]
    expected = f"Cllr {cllr(np.array(ratios), np.array([pair[2] == 1 for pair in PAIRS])):.3f}"
    text = text_of((tmp_path / "report.pdf").read_bytes())
    for part in (expected, "Cllr_min", "Tippett", "(DET)", "(ECE)", "The page is blank", "SYNTHETIC", "fewer than 20"):
        assert part in text


def test_validate_counts_the_lights_that_were_lit_findings_included(run, tmp_path):
    """At this threshold no ratio lights anything, and the traced signature's is withheld."""
    (tmp_path / "data").mkdir()
    (tmp_path / "data/settings.toml").write_text("[counter]\nlight_threshold = 4")
    known, genuine, other = (saved(tmp_path, signature(*each)).name for each in ((1, 0), (1, 1), (5, 0)))
    Image.open(known).convert("L").save("traced.jpg", quality=60)
    rows = [(genuine, known, 1), (other, known, 0), ("traced.jpg", known, 0)]
    pairs = write("pairs.csv", ("questioned", "known", "same"), rows)
    printed = run("validate", pairs, "--report", "report.pdf", "--signature", "--jobs", 1)[1]
    assert re.search(r"Different writers given amber +100.00%", printed) and "3 pairs, 1 withheld" in printed
    assert re.search(r"The same writer given amber +100.00%", printed)


def test_validate_takes_signatures(run, tmp_path):
    rows = [(f"signature-{role}.png", "signature-known.png", int(role == "same")) for role in ("same", "other")]
    pairs = write("pairs.csv", ("questioned", "known", "same"), rows)
    assert run("validate", pairs, "--report", "report.pdf", "--signature", "--jobs", 1)[0] == 0
    text = text_of((tmp_path / "report.pdf").read_bytes())
    assert "Against a practised forger" in text and "the ratio against a stranger was not measured" in text


@pytest.fixture
def signed(tmp_path):
    """Each of two signers' reference and further signature, and then a third hand's signature."""
    return [saved(tmp_path, signature(*each)).name for each in ((1, 0), (1, 1), (2, 0), (2, 1), (5, 0))]


def test_validate_measures_one_ratio_on_forgeries_and_the_other_on_other_signers(run, tmp_path, signed):
    card, slip, other_card, other_slip, forgery = signed
    rows = [(slip, card, 1), (other_slip, other_card, 1), (forgery, card, 0), (slip, other_card, 0)]
    pairs = write("pairs.csv", ("questioned", "known", "same"), rows)
    printed = run("validate", pairs, "--report", "report.pdf", "--signature", "--jobs", 1)[1]
    assert "Against a practised forger, on 3 pairs" in printed and "Against a stranger, on 4 pairs" in printed
    assert "4 pairs, 0 refused, and 1 more drawn" in printed

    every = write("every.csv", ("questioned", "known", "same"), [*rows, (other_slip, card, 0)])
    run("batch", every, "-o", "answers.csv", "--signature", "--jobs", 1)
    answers = list(csv.DictReader((tmp_path / "answers.csv").open()))
    expected = []
    for column, chosen in (("log10_lr", (0, 1, 2)), ("log10_lr_stranger", (0, 1, 3, 4))):
        ratios = np.array([float(answers[row][column]) for row in chosen])
        expected.append(f"{cllr(ratios, np.array(chosen) < 2):.3f}")
    for text in (printed, text_of((tmp_path / "report.pdf").read_bytes())):
        assert re.findall(r"Cllr +(\d\.\d+)", text) == expected


def test_a_list_without_forgeries_measures_strangers_alone_and_a_column_says_which_rows_are_forged(run, signed):
    card, slip, other_card, other_slip, third = signed

    def validated(*rows):
        pairs = write("pairs.csv", ("questioned", "known", "same", "forged"), rows)
        return run("validate", pairs, "--report", "report.pdf", "--signature", "--jobs", 1)

    code, printed = validated((slip, card, 1, ""), (other_slip, other_card, 1, ""))
    assert code == 0 and "Against a stranger, on 4 pairs" in printed and "The list has no forgeries" in printed
    assert "Against a stranger, on 2 pairs" in validated((slip, card, 1, 0), (third, card, 0, 0))[1]
    assert "Line 2 has 1 under both" in validated((slip, card, 1, 1), (third, card, 0, 1))[1]
    assert "pairs by one writer and pairs by two" in validated()[1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([PAIRS[0]], "pairs by one writer and pairs by two"),
        ([PAIRS[0], ("gone.png", "latin-known.png", 0)], "missing file.*gone.png"),
        ([PAIRS[0], ("latin-other.png", "latin-known.png", "maybe")], "Line 3 has 'maybe' under same"),
    ],
)
def test_a_slip_in_the_list_is_named_and_costs_no_earlier_report(run, tmp_path, rows, message):
    (tmp_path / "report.pdf").write_text("earlier")
    code, printed = run("validate", write("pairs.csv", ("questioned", "known", "same"), rows), "--report", "report.pdf")
    assert code == 3 and re.search(message, printed)
    assert (tmp_path / "report.pdf").read_text() == "earlier"


def test_calibrate_refuses_specimens_and_has_nothing_to_undo(run):
    code, printed = run("calibrate", write("index.csv", ("file", "writer"), [("latin-same.png", "a")]), "--jobs", 1)
    assert code == 3 and "synthetic" in printed
    assert run("calibrate", "--undo")[0] == 2


def samples_by_writer(folder, count, label=None):
    """The first `count` files of each writer who has that many."""
    found = defaultdict(list)
    for row in csv.DictReader((folder / "index.csv").open()):
        if row.get("label") == label:
            found[row["writer"]].append(folder / row["file"])
    return {writer: files[:count] for writer, files in found.items() if len(files) >= count}


@pytest.mark.corpus
def test_a_calibration_is_refused_for_few_writers_then_tried_adopted_and_undone(run, corpus):
    writers = list(samples_by_writer(corpus / "khatt", 2).items())[:40]
    rows = [(file, writer) for writer, files in writers for file in files]

    def answer():
        return json.loads(run("compare", rows[0][0], rows[1][0], "--json")[1])["log10_lr"]

    shipped = answer()
    code, printed = run("calibrate", write("few.csv", ("file", "writer"), rows[:6]), "--jobs", 1)
    assert code == 3 and "writers" in printed
    code, printed = run("calibrate", write("index.csv", ("file", "writer"), rows, spreadsheet=True), "--jobs", 1)
    assert code == 0 and "Cllr before" in printed and re.search(r"^arabic\S* +\d+ +0\.\d+ +0\.\d+", printed, re.M)
    assert answer() != shipped
    assert run("calibrate", "--undo")[0] == 0
    assert answer() == shipped
