import csv
import json
import signal
import subprocess
import sys

import pytest
from PIL import Image

from appliance.batch.lists import Listing
from appliance.batch.runner import FilePair, answers_of
from appliance.batch.table import GIVEN, pair_of
from appliance.cli import main
from appliance.workers import Workers
from models.evidence.policy import Policy
from scanner.errors import UnusableInput
from tests.appliance.rig import BLANK, isolate, saved, sheet, signature, two_hands, whole_box


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    return isolate(tmp_path, monkeypatch)


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_each_row_is_compares_answer_and_a_refused_row_stops_nothing(tmp_path, capsys, data):
    one, two, other, blank = (saved(tmp_path, each).name for each in (sheet(1, 0), sheet(1, 1), sheet(2, 2), BLANK))
    given = [
        {"note": 'a, "b"\nc', "questioned": one, "known": two},
        {"note": "ليلى", "questioned": blank, "known": two},
        {"note": "", "questioned": other, "known": f"{one};{two}"},
        {"note": "007", "questioned": "=missing.png", "known": two},
        {"note": "", "questioned": one, "known": ""},
    ]
    with (tmp_path / "pairs.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([given[0], *(row.values() for row in given)])
    assert main(["batch", str(tmp_path / "pairs.csv"), "-o", str(tmp_path / "answers.csv"), "--jobs", "2"]) == 0
    rows = rows_of(tmp_path / "answers.csv")
    assert [{name: row[name] for name in given[0]} for row in rows] == given
    assert [bool(row["error"]) for row in rows] == [not row["log10_lr"] for row in rows] == [0, 1, 0, 1, 1]
    for row in rows[0], rows[2]:
        capsys.readouterr()
        main(["compare", "--json", *(str(tmp_path / name) for name in [row["questioned"], *row["known"].split(";")])])
        answer = json.loads(capsys.readouterr().out)
        assert (float(row["log10_lr"]), row["opinion"]) == (answer["log10_lr"], answer["opinion"]["text"])
        assert row["light"] == answer["light"]
    assert [row["light"] for row in rows if row["error"]] == [""] * 3
    assert not data.exists() and not list(tmp_path.glob("*.resume"))


def test_a_withheld_row_is_amber_with_a_note_until_its_column_confirms_one_hand(tmp_path):
    both, known = (saved(tmp_path, each).name for each in (two_hands(), sheet(1, 0)))
    rows = "".join(f"{both},{known},{cell}\n" for cell in ("", "TRUE", "0", "perhaps"))
    (tmp_path / "pairs.csv").write_text(f"questioned,known,One hand\n{rows}")
    assert main(["batch", str(tmp_path / "pairs.csv"), "-o", str(tmp_path / "answers.csv"), "--jobs", "1"]) == 0
    withheld, confirmed, denied, slip = rows_of(tmp_path / "answers.csv")
    for row in withheld, denied:
        assert [row[name] for name in ("log10_lr", "opinion", "error", "light")] == ["", "", "", "amber"]
        assert "a second hand" in row["notes"]
    assert confirmed["log10_lr"] and "operator's word" in confirmed["notes"]
    assert "'perhaps' under one_hand" in slip["error"] and not slip["light"]


def test_each_row_uses_its_own_box_of_a_file_and_a_bad_box_spoils_only_its_row(tmp_path):
    both, known = (saved(tmp_path, each).name for each in (two_hands(), sheet(1, 0)))
    upper = whole_box(sheet(1, 1))
    lower = f"0 {upper.split(',')[3]} 9999 9999"
    rows = "".join(f'{both},{known},"{cell}"\n' for cell in (upper, lower, "", "top left", "9000,0,5,5"))
    (tmp_path / "pairs.csv").write_text(f"questioned,known,box\n{rows}")
    assert main(["batch", str(tmp_path / "pairs.csv"), "-o", str(tmp_path / "answers.csv"), "--jobs", "1"]) == 0
    rows = rows_of(tmp_path / "answers.csv")
    assert [row["light"] for row in rows] == ["green", "red", "amber", "", ""]
    assert "'top left' under box" in rows[3]["error"] and "not on the first page" in rows[4]["error"]


@pytest.mark.parametrize(
    ("own", "kept"),
    [
        ("Notes,light", "given_notes,given_light"),
        ("notes,given_notes", "given_given_notes,given_notes"),
        ("opinion", "given_opinion"),
        ("log10_lr,opinion,error,notes", "given_notes"),
        ("id,log10_lr,opinion,error,light,notes", "id"),
        ("id,log10_lr,opinion,error,light,notes,log10_lr_stranger", "id"),
        ("log10_lr_stranger", "log10_lr_stranger"),
    ],
)
def test_a_users_own_columns_are_kept_and_an_earlier_runs_are_replaced(tmp_path, own, kept):
    (tmp_path / "pairs.csv").write_text(f"questioned,known,{own}\n,a.png,{own}\n")
    assert main(["batch", str(tmp_path / "pairs.csv"), "-o", str(tmp_path / "answers.csv"), "--jobs", "1"]) == 0
    (row,) = rows_of(tmp_path / "answers.csv")
    assert ",".join(row) == f"questioned,known,{kept},log10_lr,opinion,error,light,notes"
    assert all(row[name].lower() in name for name in kept.split(","))


def test_signatures_get_a_column_for_their_second_ratio(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    known, genuine = (saved(tmp_path, signature(1, number)).name for number in (0, 1))
    Image.open(known).convert("L").save("traced.jpg", quality=60)
    rows = "".join(f"{name},{known},mine\n" for name in (genuine, "traced.jpg", "missing.png"))
    (tmp_path / "pairs.csv").write_text(f"questioned,known,log10_lr_stranger\n{rows}")
    assert main(["batch", "pairs.csv", "-o", "answers.csv", "--signature", "--jobs", "1"]) == 0
    answered, withheld, refused = rows_of(tmp_path / "answers.csv")
    assert list(answered)[-3:] == ["light", "notes", "log10_lr_stranger"]
    main(["compare", genuine, known, "--signature", "--json"])
    assert float(answered["log10_lr_stranger"]) == json.loads(capsys.readouterr().out)["log10_lr_stranger"]
    assert (withheld["light"], withheld["log10_lr_stranger"], refused["log10_lr_stranger"]) == ("amber", "", "")
    assert answered["given_log10_lr_stranger"] == "mine"


def test_each_file_is_analysed_once(tmp_path):
    files = [saved(tmp_path, signature(1, number)) for number in range(3)]
    pairs = [FilePair((one,), (other,)) for one in files for other in files if one != other] * 8
    with Workers() as workers:
        answers = answers_of(workers, pairs, "signature", Policy())
        first = next(answers)
        for file in files:
            file.unlink()
        rest = [each.log10_lr for each in answers]
    assert len(rest) == 47 and rest[-6] == first.log10_lr


def test_a_killed_run_resumes_but_not_for_a_file_that_changed(tmp_path):
    names = [saved(tmp_path, signature(1 + number % 2, number)).name for number in range(8)]
    pairs, output, journal = tmp_path / "pairs.csv", tmp_path / "answers.csv", tmp_path / "answers.csv.resume"
    pairs.write_text("questioned,known\n" + "".join(f"{name},{names[0]}\n" for name in names[1:]))
    arguments = ["batch", str(pairs), "-o", str(output), "--signature", "--jobs", "1"]
    # It stops itself after its third answer, so that the kill cannot come too late.
    script = (
        "import os, signal, sys; from appliance.batch import table; from appliance.cli import main\n"
        "add, count = table.Journal.add, iter(range(2))\n"
        "def add_and_die(*given): add(*given); next(count, None) is None and os.kill(os.getpid(), signal.SIGKILL)\n"
        "table.Journal.add = add_and_die\n"
        "main(sys.argv[1:])"
    )
    assert subprocess.run([sys.executable, "-c", script, *arguments]).returncode == -signal.SIGKILL
    assert not output.exists()
    # Marked, so that an answer which was not worked out again can be told.
    stamps = [line.split()[0] for line in journal.read_text().split("\n") if line]
    journal.write_text("".join(f"{stamp}\t9.5\tStrong\t\tred\tA note.\t8.5\t.\n" for stamp in stamps) + "cut sh")
    (tmp_path / names[2]).write_bytes(signature(3).content)
    assert main(arguments) == 0
    assert [row["log10_lr"] == "9.5" for row in rows_of(output)] == [True, False, True] + [False] * 4
    assert [rows_of(output)[0][name] for name in ("light", "notes", "log10_lr_stranger")] == ["red", "A note.", "8.5"]
    assert [path.name for path in tmp_path.glob("*answers*")] == ["answers.csv"]


@pytest.mark.parametrize(
    "content",
    [
        b"questioned,known\na.png,b.png;c.png\n",
        b'\xef\xbb\xbfQuestioned;KNOWN\r\n;\r\na.png;"b.png;c.png"\r\n\r\n',
        b"Cheques of May\n\n known \tquestioned\nb.png; c.png;\t a.png",
        b"sep=,\rquestioned,known,,\r./a.png,b.png;c.png,,\r",
    ],
)
def test_lists_as_spreadsheets_save_them(tmp_path, content):
    (tmp_path / "pairs.csv").write_bytes(content)
    expected = FilePair((tmp_path / "a.png",), (tmp_path / "b.png", tmp_path / "c.png"))
    assert list(map(pair_of, Listing(tmp_path / "pairs.csv", GIVEN))) == [expected]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "no header"),
        (b"PK\x03\x04" + bytes(range(256)), "UTF-8"),
        (b'questioned,known\n"a.png,b.png\nc.png,d.png\n', "quotes"),
        (b"questioned;known\na.png;b.png;c.png\n", "more cells"),
        (b"questioned,known,known\n", "two columns"),
    ],
)
def test_a_list_that_could_be_misread_is_refused(tmp_path, content, words):
    (tmp_path / "pairs.csv").write_bytes(content)
    with pytest.raises(UnusableInput, match=words):
        list(map(pair_of, Listing(tmp_path / "pairs.csv", GIVEN)))
