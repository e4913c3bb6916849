"""The public interface of the command line."""

import csv
import io
import json
import re
import subprocess
import sys
import zipfile
from dataclasses import replace

import cv2
import numpy as np
import pypdfium2
import pytest
from PIL import Image
from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

from appliance.cli import main
from appliance.samples import Original
from appliance.settings import Settings
from appliance.store import cases, vault
from appliance.work import casework, confirmation
from appliance.work.service import Service
from models.evidence.opinion import opinion_of
from tests.appliance.rig import (
    AWKWARD_NAMES,
    BLANK,
    isolate,
    outline_colours,
    paged,
    saved,
    sheet,
    signature,
    stacked,
    two_hands,
    whole_box,
)
from tests.appliance.signatures import ratio
from tests.models.scans import overlap


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return isolate(tmp_path, monkeypatch)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Samples among the arguments are saved first. Returns what was printed, or the error for a code other than 0."""

    def run(*arguments, code=0, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        try:
            ended = main(
                [saved(tmp_path, each).name if isinstance(each, Original) else str(each) for each in arguments]
            )
        except SystemExit as exit:
            ended = exit.code
        printed = capsys.readouterr()
        assert ended == code, printed.err
        return printed.err if code else json.loads(printed.out) if "--json" in arguments else printed.out

    return run


def test_compare_gives_the_documented_json_and_stores_nothing(run, data):
    answer = run("compare", sheet(1, 1), sheet(1, 0), "--json")
    assert answer["interval"][0] <= answer["log10_lr"] <= answer["interval"][1]
    assert answer["opinion"] == vars(opinion_of(answer["log10_lr"])) and answer["model"] and answer["synthetic"]
    assert list(answer["sources"]) == ["macro", "lexemes", "characters", "style"]
    assert sum(answer["sources"].values()) == pytest.approx(answer["log10_lr"])
    other = run("compare", sheet(2, 1), sheet(1, 0), "--json", "--sources", "Style, macro")
    assert list(other["sources"]) == ["macro", "style"] and other["log10_lr"] < 0 < answer["log10_lr"]
    assert not data.exists() and not (data.parent / "key").exists()


def test_a_withheld_ratio_is_an_amber_answer_that_no_program_can_read_as_a_number(run):
    answer = run("compare", two_hands(), sheet(1, 0), "--json")
    assert [answer[name] for name in ("log10_lr", "interval", "opinion", "sources")] == [None, None, None, {}]
    assert (answer["light"], [note["topic"] for note in answer["notes"]]) == ("amber", ["several_hands"])
    printed = run("compare", two_hands(), sheet(1, 0), "--report", "case.pdf")
    assert "log10 LR withheld" in printed and "--one-hand" in printed and "as probable" not in printed
    confirmed = run("compare", two_hands(), sheet(1, 0), "--json", "--one-hand")
    assert confirmed["one_hand"] and confirmed["log10_lr"] is not None


def ink_box(original):
    grey = cv2.imdecode(np.frombuffer(original.content, np.uint8), cv2.IMREAD_GRAYSCALE)
    return cv2.boundingRect((grey < 150).view(np.uint8))


def test_compare_says_in_which_file_page_and_box_it_found_the_writing(run):
    found = run("compare", paged(BLANK, sheet(1, 1)), sheet(1, 0), sheet(1, 2), "--json")["found"]
    places = [*found["questioned"], *found["known"]]
    assert [(each["file"], each["page"]) for each in places] == [
        ("pages.tif", 2),
        (sheet(1, 0).name, 1),
        (sheet(1, 2).name, 1),
    ]
    assert all(
        overlap(each["box"], ink_box(sheet(1, number))) > 0.95 for each, number in zip(places, (1, 0, 2), strict=True)
    )


def test_a_second_hand_is_located_and_a_box_around_the_first_gives_an_answer(run):
    added = stacked(sheet(1, 1), sheet(2, 1, lines=1))
    other_hand = run("compare", added, sheet(1, 0), "--json")["other_hand"]
    (line,) = other_hand["questioned"]
    assert not other_hand["known"] and line["box"][1] > int(whole_box(sheet(1, 1)).split(",")[3])
    assert f"Another hand: {added.name}, page 1, box {line['box'][0]}," in run("compare", added, sheet(1, 0))
    boxed = run("compare", added, sheet(1, 0), "--json", "--box", whole_box(sheet(1, 1)))
    assert (boxed["light"], boxed["notes"], boxed["other_hand"]["questioned"]) == ("green", [], [])
    assert overlap(boxed["found"]["questioned"][0]["box"], ink_box(sheet(1, 1))) > 0.95


def test_a_box_leaves_out_the_later_pages_and_may_overhang_the_first(run):
    answer = run("compare", paged(sheet(1, 1), sheet(2, 1)), sheet(1, 0), "--json", "--box", "0,0,99999,99999")
    assert answer["light"] == "green" and [each["page"] for each in answer["found"]["questioned"]] == [1]


def test_boxes_are_in_the_pixels_of_a_file_whose_pixels_are_not_square(run, tmp_path):
    square = Image.open(saved(tmp_path, two_hands()))
    square.resize((square.width, square.height // 2), Image.LANCZOS).save("squat.tif", dpi=(300, 150))
    x, y, width, height = ink_box(sheet(1, 1))
    upper = [0, 0, square.width, (y + height + 40) // 2]
    answer = run("compare", "squat.tif", sheet(1, 0), "--json", "--box", upper)
    assert answer["light"] == "green"
    assert overlap(answer["found"]["questioned"][0]["box"], (x, y / 2, width, height / 2)) > 0.95


def test_of_several_signatures_inspect_lists_the_boxes_and_compare_takes_one(run):
    both = stacked(signature(1, 5), signature(2, 6))
    references = [signature(1, number) for number in range(3)]
    message = run("compare", both, *references, "--signature", code=3)
    assert both.name in message and "inspect --signature" in message and "--box" in message
    (page,) = run("inspect", both, "--signature", "--json")["pages"]
    own, other = sorted((each["box"] for each in page["signatures"]), key=lambda box: box[1])
    assert overlap(own, ink_box(signature(1, 5))) > 0.8
    answers = [run("compare", both, *references, "--signature", "--json", "--box", box) for box in (own, other)]
    assert answers[0]["log10_lr"] > 0 > answers[1]["log10_lr"]
    assert overlap(answers[1]["found"]["questioned"][0]["box"], other) > 0.8 and len(answers[1]["found"]["known"]) == 3


def test_inspect_lists_no_signature_for_an_unsigned_page_and_outlines_the_others(run):
    pages = run("inspect", paged(BLANK, signature()), "--signature", "--json", "--overlay", "seen.png")["pages"]
    assert [(each["page"], len(each["signatures"])) for each in pages] == [(1, 0), (2, 1)]
    assert [outline_colours(Image.open(name).convert("RGB")) for name in ("seen.png", "seen-2.png")] == [
        set(),
        {"used"},
    ]
    assert run("inspect", BLANK, "--signature") == "Page 1: no signature\n"


def test_the_report_outlines_what_was_used_and_a_second_hand(run):
    def outlined(*options):
        run("compare", two_hands(), sheet(1, 0), "--report", "case.pdf", *options)
        pdf = pypdfium2.PdfDocument("case.pdf")
        pictures = [each.get_bitmap().to_pil() for page in pdf for each in page.get_objects([FPDF_PAGEOBJ_IMAGE])]
        return [outline_colours(each.convert("RGB")) for each in pictures if each.width > 1000]

    assert outlined() == [{"used", "other hand"}, {"used"}]
    assert outlined("--box", whole_box(sheet(1, 1))) == [{"used"}, {"used"}]


def test_a_ratio_at_its_bound_is_given_as_at_least_that(run):
    assert run("compare", sheet(1, 1), sheet(1, 0), "--json")["bounded"]
    printed = run("compare", sheet(1, 1), sheet(1, 0))
    assert "log10 LR at least +" in printed and "The writing is at least" in printed
    assert not re.search(r"interval (\S+) to \1", printed)


def test_compare_speaks_plainly_and_writes_a_report(run):
    printed = run("compare", signature(1, 2), signature(1, 0), signature(1, 1), "--signature", "--report", "case.pdf")
    assert "A practised forger" in printed and "Against a stranger" in printed and "synthetic" in printed
    report = "".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument("case.pdf"))
    assert printed.partition(" (")[0] in report and signature(1, 1).sha256 in report


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["compare", sheet()], 2, "KNOWN"),
        (["compare", "a", "b", "--sources", "ink"], 2, "any of macro"),
        (["compare", sheet(), BLANK, "--report", BLANK.name], 2, "overwrite"),
        (["compare", "a", "b", "--box", "1,2,3"], 2, "four whole numbers"),
        (["compare", sheet(1, 1), sheet(), "--box", "9000,0,10,10"], 3, "not on the first page"),
        (["inspect", sheet(), "--signature", "--lexicon", "words.txt"], 2, "not allowed with"),
        (["compare", "missing.png", sheet()], 3, "missing.png"),
        (["compare", BLANK, sheet()], 3, "blank.png: The page is blank"),
        (["compare", Original("notes.png", b"no picture"), sheet()], 3, "not an image"),
        (["compare", sheet(), sheet()], 3, "same writing"),
        (["compare", sheet(), sheet(script="arabic")], 3, "one script"),
        (["spot", sheet(), "--text", "two words"], 3, "one word"),
        (["identify", sheet()], 3, "Nobody is enrolled"),
        (["audit", "verify"], 2, "no store"),
        (["restore", BLANK], 3, "not a whole samehand backup"),
        (["serve", "--host", "0.0.0.0"], 2, "TLS"),
    ],
)
def test_errors_have_their_exit_code_and_name_the_cause(run, arguments, code, words):
    message = run(*arguments, code=code)
    assert words in message and (message.count("\n") == 1 or message.startswith("usage"))


def test_inspect_and_spot_give_boxes_in_the_files_pixels(run, data):
    (page,) = run("inspect", sheet(), "--json", "--overlay", "read.png")["pages"]
    grey = cv2.imread(sheet().name, cv2.IMREAD_GRAYSCALE)
    assert page["script"] == "latin" and len(page["lines"]) == 4 and cv2.imread("read.png").shape[:2] == grey.shape
    assert all({"text", "box", "features"} == set(each) for each in page["lexemes"]) and page["lexemes"]
    words = [word for line in page["lines"] for word in line["words"]]
    assert all(
        grey[y : y + height, x : x + width].min() < 150 for x, y, width, height in (each["box"] for each in words)
    )
    word = max(words, key=lambda each: len(each["text"]))
    x, y, width, height = word["box"]
    cv2.imwrite(
        "word.png", cv2.copyMakeBorder(grey[y : y + height, x : x + width], *[20] * 4, cv2.BORDER_CONSTANT, value=252)
    )
    for query in (["--text", word["text"]], ["--image", "word.png"]):
        hits = run("spot", BLANK, sheet(), *query, "--json")["hits"]
        assert (hits[0]["file"], hits[0]["box"]) == (sheet().name, word["box"])
        assert [hit["score"] for hit in hits] == sorted((hit["score"] for hit in hits), reverse=True)
    assert not data.exists()


def test_enroll_identify_back_up_erase_and_restore(run, tmp_path, monkeypatch):
    assert "1 added" in run("enroll", "O'Neil", sheet(1, 0), "--obtained", "witnessed", "--consent")
    assert "0 added" in run("enroll", "o'neil", sheet(1, 0))
    run("enroll", "=1+1", sheet(2, 0))
    run("enroll", "Nobody", signature(3), BLANK, "--signature", code=3)
    found = run("identify", sheet(2, 1), "--json")
    assert [each["name"] for each in found["candidates"]] == ["=1+1", "O'Neil"] and found["match"] in ("=1+1", None)
    assert found["candidates"][0]["log10_lr"] == run("compare", sheet(2, 1), sheet(2, 0), "--json")["log10_lr"]

    assert "enrolled for O'Neil" in run("identify", sheet(1, 0), code=3)

    code = run("backup", "copy").split()[2]
    assert "not a backup" in run("backup", "key", code=2)
    run("person", "erase", "=1+1", code=2)
    run("person", "erase", "=1+1", "--yes")
    assert [each["name"] for each in run("identify", sheet(2, 1), "--json")["candidates"]] == ["O'Neil"]
    head = run("audit", "verify").split()[-1]

    monkeypatch.setenv("SAMEHAND_DATA", str(tmp_path / "new"))
    monkeypatch.setenv("SAMEHAND_KEY", str(tmp_path / "new-key"))
    run("restore", "copy", code=1)
    run("restore", "copy", "--recovery-code", typed=code)
    assert len(run("person", "list", "--json")["people"]) == 2
    assert "missing" in run("audit", "verify", "--head", head, code=1)


def test_import_enrols_a_folder_and_goes_on_past_a_bad_file(run, tmp_path, monkeypatch):
    # At the lowest priority the worker would wait for the other tests, which keep every core busy.
    monkeypatch.setattr("appliance.workers.BACKGROUND_NICENESS", 0)
    for name, originals in {"ليلى": [signature(1, 0), signature(1, 1)], "Bob": [signature(2), BLANK]}.items():
        (folder := tmp_path / "people" / name).mkdir(parents=True)
        (folder / ".DS_Store").write_text("")
        for original in originals:
            saved(folder, original)
    assert "blank" in run("import", "people", "--signature", "--jobs", "1", code=3)
    assert {each["name"]: each["signatures"] for each in run("person", "list", "--json")["people"]} == {
        "ليلى": 2,
        "Bob": 1,
    }


def test_users_and_tokens(run):
    assert "administrator" in run("user", "add", "Ann", "--role", "clerk", typed="long enough password", code=2)
    assert "Recovery code" in run("user", "add", "Root", "--role", "administrator", typed="long enough password")
    assert run("user", "token", "till", "--role", "clerk").startswith("samehand_")
    assert run("user", "list").split() == ["Root", "administrator", "token:till", "clerk"]
    run("user", "revoke", "till")
    run("user", "remove", "Root", code=2)


def test_cases_are_listed_as_text_and_their_exports_verify(run, data):
    with vault.open_unattended(data) as store:
        service = Service(store, Settings())
        questioned, known = (service.extract_sample([signature(1, number)], "signature") for number in (1, 0))
        for name in AWKWARD_NAMES:
            case = casework.open_case(service, "clerk", questioned, [known], reference=name)
        with store.writing() as db:
            cases.set_status(db, "clerk", case.id, "finished")
    rows = list(csv.DictReader(io.StringIO(run("case", "list"))))
    assert [row["reference"] for row in reversed(rows)] == [name.replace("=1", "'=1") for name in AWKWARD_NAMES]

    result = case.answer.result
    assert float(rows[0]["log10_lr_stranger"]) == result.log10_lr_stranger
    assert run("case", "show", case.id, "--json")["answer"]["log10_lr_stranger"] == result.log10_lr_stranger
    assert all(words in run("case", "show", case.id) for words in (case.reference, "Against a stranger"))

    run("case", "export", case.id, "-o", "case.zip")
    verified = run("verify", "case.zip", "--recompute", "--json")
    assert verified["recomputed"] == verified["log10_lr"] == case.answer.result.log10_lr
    assert verified["recomputed_stranger"] == verified["log10_lr_stranger"] == result.log10_lr_stranger
    assert "Another device" in run("verify", "case.zip", "--device", "0" * 32, code=3)
    with zipfile.ZipFile("case.zip") as whole:
        for changed in ("case.json", f"files/{signature(1, 1).sha256}"):
            with zipfile.ZipFile("changed.zip", "w") as archive:
                for name in whole.namelist():
                    archive.writestr(name, whole.read(name) + b" " * (name == changed))
            assert "altered" in run("verify", "changed.zip", code=3)


def test_recomputing_an_export_checks_the_ratio_against_a_stranger_too(run, data):
    with vault.open_unattended(data) as store:
        service = Service(store, Settings())
        questioned, known = (service.extract_sample([signature(1, number)], "signature") for number in (1, 0))
        unfiled = casework.compare_samples(service, questioned, [known], None)
        result = unfiled.answer.result
        shifted = replace(result.ratio, stranger=ratio(result.log10_lr_stranger + 1))
        wrong = replace(unfiled, answer=replace(unfiled.answer, result=replace(result, ratio=shifted)))
        case = casework.file_case(service, "clerk", [questioned, known], wrong)
    run("case", "export", case.id, "-o", "case.zip")
    assert "against a stranger. Do not rely on it" in run("verify", "case.zip", "--recompute", code=1)


def test_identify_gives_both_ratios_of_a_signature(run):
    run("enroll", "Ann", signature(1, 0), "--signature")
    (candidate,) = run("identify", signature(1, 1), "--signature", "--json")["candidates"]
    compared = run("compare", signature(1, 1), signature(1, 0), "--signature", "--json")
    assert candidate["log10_lr_stranger"] == compared["log10_lr_stranger"] is not None
    assert f"{compared['log10_lr_stranger']:+.2f} against a stranger" in run("identify", signature(1, 1), "--signature")


def test_a_confirmed_signature_is_added_shown_and_withdrawn(run, data):
    run("enroll", "Ann", signature(1, 0), "--signature")
    run("enroll", "Bob", signature(2, 0), "--signature")
    with vault.open_unattended(data) as store:
        service = Service(store, Settings())
        case = casework.open_case(service, "clerk", service.extract_sample([signature(1, 1)], "signature"), [], 1)
        assert "first conclude" in run("case", "add-reference", case.id, code=2)
        confirmation.conclude(service, "Eve", case.id, 3, "Fluent.")
    assert "Concluded by Eve: Moderately strong support for the same writer. Fluent." in run("case", "show", case.id)
    run("case", "add-reference", case.id, "--consent")
    assert f"case {case.id}, concluded genuine by Eve" in run("person", "show", "Ann")
    _, added = run("person", "show", "Ann", "--json")["samples"]
    assert added["provenance"]["consent"] and added["actor"].startswith("command:")
    assert f"stays a reference, as sample {added['id']}" in run("case", "erase", case.id, "--yes")
    assert "--yes" in run("person", "withdraw", "Ann", added["id"], code=2)
    assert "no such sample" in run("person", "withdraw", "Bob", added["id"], "--yes", code=2)
    run("person", "withdraw", "Ann", added["id"], "--yes")
    assert len(run("person", "show", "Ann", "--json")["samples"]) == 1


def test_compare_loads_nothing_that_it_does_not_need(tmp_path):
    files = [saved(tmp_path, sheet(1, number)) for number in (0, 1)]
    script = "import sys; from appliance.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, "compare", *files], text=True).split()
    assert not {"torch", "flask", "sqlcipher3", "reportlab", "scipy.stats", "pypdfium2", "gpiozero"} & set(loaded)
