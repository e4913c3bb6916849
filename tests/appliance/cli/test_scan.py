import numpy as np
import pytest

from appliance.cli import main
from scanner.files import encode, read_pages
from scanner.page import Page
from tests.scanner.escl import escl_scanner
from tests.scanner.pnm import no_scanner, pnm_scanner

GREYS = [np.full((200, 160), level, np.uint8) for level in (200, 220, 240)]


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    no_scanner(tmp_path, monkeypatch)
    monkeypatch.setenv("SAMEHAND_DATA", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)


def test_a_named_device_with_options(tmp_path, monkeypatch):
    glass = pnm_scanner(tmp_path, monkeypatch, GREYS[0]).options["filename"]
    assert main(["scan", "--device", "pnm:0", "--option", f"filename={glass}", "-o", "page.PNG"]) == 0
    assert np.array_equal(next(read_pages(tmp_path / "page.PNG")).grey, GREYS[0])


@pytest.mark.parametrize(("name", "files"), [("a.pdf", ["a.pdf"]), ("a.png", ["a.png", "a-2.png"])])
def test_pages_before_a_jam_are_saved(tmp_path, monkeypatch, capsys, name, files):
    with escl_scanner(tmp_path, monkeypatch) as rig:
        rig.feeder, rig.fault, rig.fault_after = [encode([Page(grey)]) for grey in GREYS], "jam", 2
        assert main(["scan", "-o", name]) == 4
    printed = capsys.readouterr()
    assert printed.out.split() == files and "jammed" in printed.err
    assert [page.grey[50, 50] for file in files for page in read_pages(tmp_path / file)] == [200, 220]


@pytest.mark.parametrize(("name", "code"), [("a.docx", 2), ("nowhere/a.png", 2), ("kept.png", 4)])
def test_a_failed_scan_leaves_files_alone(tmp_path, name, code):
    (tmp_path / "kept.png").write_text("earlier")
    assert main(["scan", "-o", name]) == code
    assert (tmp_path / "kept.png").read_text() == "earlier"
