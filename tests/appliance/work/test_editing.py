"""An examiner's edits: each is undone alone, touches only what it names, and costs only its page."""

from dataclasses import replace

from appliance.samples import pages_of
from appliance.settings import Settings
from appliance.store import vault
from appliance.work import casework, editing, jobs
from appliance.work.service import Service
from models.analysis import analyse, explain, profile_of
from models.comparison import compare
from models.edits import PageEdits
from models.features import letters
from models.systems import profile_from_bytes
from tests.appliance.rig import BLANK, isolate, paged, sheet

ONE, TWO, MASK = (0, 0, 10, 10), (20, 20, 10, 10), (2, 2, 3, 3)


def test_new_boxes_leave_none_of_the_masks_that_lay_between_the_old_ones():
    masked = PageEdits(masks=(MASK,))
    assert editing.crop_to_boxes(editing.crop_to_boxes(masked, [ONE, TWO]), [TWO]) == editing.crop_to_boxes(
        masked, [TWO]
    )


def test_each_edit_is_listed_and_undone_alone():
    edits = editing.crop_to_boxes(
        PageEdits(masks=(MASK,), rejected=(ONE, TWO), transcript="a", lexicon=("b",)), [ONE, TWO]
    )
    names = [each.name for each in editing.single_edits(edits)]
    assert len(names) == 7
    for name in names:
        assert {each.name for each in editing.single_edits(editing.undo(edits, name))} == set(names) - {name}
    for name in names:
        edits = editing.undo(edits, name)
    assert edits == PageEdits()


def test_rejecting_a_cut_takes_none_of_its_neighbours():
    analysis = analyse(pages_of([sheet(1, 3, lines=1)]))
    (page,) = analysis.pages
    panels = [panel for panel in explain(analysis, [analysis]).chart if panel.source == "characters"]
    boxes = [exhibit.box for panel in panels for exhibit in panel.questioned]
    assert len(boxes) > 15
    for box in boxes:
        left = letters.measure(page.ink, page.layout, PageEdits(rejected=(box,)))
        assert len(left.glyph) == len(page.letters.glyph) - 1


def test_an_edit_analyses_only_its_page_and_gives_what_a_whole_analysis_would(tmp_path, monkeypatch):
    stack = paged(sheet(1, 3, lines=1), BLANK, sheet(1, 4, lines=1))
    analysed, analyse_page = [], jobs._analyse_page
    with vault.open_unattended(isolate(tmp_path, monkeypatch)) as store:
        service = Service(store, Settings())
        questioned, known = (service.extract_sample([each], "text") for each in (stack, sheet(1, 5, lines=1)))
        case = casework.open_case(service, "clerk", questioned, [known])
        monkeypatch.setattr(jobs, "_analyse_page", lambda *given: analysed.append(given) or analyse_page(*given))
        for page in (0, 2):
            case = casework.edit(service, "Eve", case.id, 0, page, lambda old: replace(old, masks=((0, 0, 500, 500),)))
        assert [page.file_page for page, _, _ in analysed] == [0, 2]
        whole = profile_of(pages_of([stack]), "text", case.answer.edits[0])
        assert case.answer.result == compare(whole, [profile_from_bytes(known.extraction.profile)])
        assert case.answer.result.marks[0].found == whole.found
