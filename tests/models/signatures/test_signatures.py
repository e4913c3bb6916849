from dataclasses import replace

import cv2
import numpy as np
import pytest

from models.analysis import explain, profile_of
from models.comparison import compare
from models.edits import PageEdits
from models.evidence.families import SiteCalibration
from models.evidence.policy import Policy
from models.manifest import model_version
from models.refusals import Blank, NotASignature, SameScan, SeveralSignatures, Unsigned
from models.signatures.finding import signature_boxes
from models.signatures.references import FAMILY, FORGER, STRANGER
from models.systems import profile_from_bytes
from scanner.page import Page
from tests.models.scans import as_jpeg, inked, overlap, pages, pasted, printed_form, resized, stamped, turned
from tests.models.specimens import analysed, signature, signed, slip, topics


def extracted(*greys, edits=None):
    return analysed(*greys, kind="signature", edits=edits)


def references(writer=1):
    return [signed(writer, sheet) for sheet in range(5)]


def test_genuine_then_forged_then_another_persons_own():
    genuine, forged, other = (compare(each, references()) for each in (signed(1, 9), signed(1, 9, True), signed(2)))
    assert genuine.log10_lr > max(forged.log10_lr, 0)
    assert other.log10_lr <= -1
    assert "forger" in genuine.propositions[1]
    assert not genuine.notes


def test_an_imitation_has_the_signers_form_and_another_persons_own_does_not():
    forged, other = (compare(each, references()) for each in (signed(1, 9, True), signed(5)))
    assert forged.log10_lr_stranger > max(forged.log10_lr, 0)
    assert (other.light, other.log10_lr_stranger <= -1, topics(other)) == ("red", True, ["another_signature"])


@pytest.mark.parametrize("alternative", [FORGER, STRANGER])
@pytest.mark.parametrize(("most", "light"), [(0.4, "amber"), (-1.5, "red")])
def test_green_needs_both_ratios_and_either_gives_red(alternative, most, light):
    calibrations = list(FAMILY.calibrations())
    calibrations[alternative] = replace(calibrations[alternative], upper_bound=np.full(2, most))
    policy = Policy(0.5, SiteCalibration(model_version(), {FAMILY.name: calibrations}))
    assert compare(signed(1, 9), references(), policy=Policy(0.5)).light == "green"
    assert compare(signed(1, 9), references(), policy=policy).light == light


CHANGES = {
    "pale ink on dark paper": lambda grey: inked(grey, 120, 205),
    "wide margins": lambda grey: np.pad(grey, ((40, 500), (700, 10)), "edge"),
    "150 dpi": lambda grey: resized(grey, 0.5),
    "sideways": np.rot90,
    "upside down": lambda grey: np.rot90(grey, 2),
    "askew": lambda grey: turned(grey, 9),
}


@pytest.mark.parametrize("change", CHANGES)
def test_paper_ink_canvas_and_angle_do_not_move_the_answer(change):
    before = compare(signed(1, 9), references()).log10_lr
    after = compare(extracted(CHANGES[change](signature(1, 9))).profile, references()).log10_lr
    assert after == pytest.approx(before, abs=0.5)


@pytest.mark.parametrize("copy", [as_jpeg, lambda grey: resized(grey, 0.7), lambda grey: turned(grey, 160)])
def test_a_copy_of_a_reference_is_called_one_and_gets_no_ratio(copy):
    result = compare(extracted(copy(signature(1, 2))).profile, references())
    assert topics(result) == ["copy"]
    assert (result.ratio, result.light) == (None, "amber")
    assert compare(extracted(copy(signature(1, 2))).profile, references(), one_hand=True).ratio is None


def test_the_very_same_scan_is_refused():
    with pytest.raises(SameScan):
        compare(signed(1, 2), references())


def test_neither_order_nor_copies_among_the_references_matter():
    once = compare(signed(1, 9, True), [signed(1), signed(1, 1)])
    assert compare(signed(1, 9, True), [signed(1, 1), signed(1), signed(1, 1)]) == once
    assert compare(signed(1, 9), [signed(1), extracted(as_jpeg(signature(1))).profile]).condition == "signature-single"


def test_a_reference_that_is_unlike_the_others_is_pointed_out():
    notes = compare(signed(1, 9), [signed(1), signed(1, 1), signed(2), signed(1, 2)]).notes
    assert [(note.topic, note.values) for note in notes] == [("odd_reference", {"number": 3})]


def test_a_plain_signature_cannot_light_green():
    def wave(seed):
        along = np.linspace(0, 1, 80)
        rise = np.sin(along * (11 + seed)) * (22 + 3 * seed) * np.exp(-along)
        loops = np.cos(along * (11 + seed)) * 45
        points = np.column_stack([70 + 240 * along + loops + rise / 2, 100 + rise]).astype(np.int32)
        return extracted(cv2.polylines(np.full((200, 440), 250, np.uint8), [points], False, 30, 3, cv2.LINE_AA)).profile

    result = compare(wave(1), [wave(0), wave(2), wave(3)])
    assert topics(result)[0] == "plain"
    assert result.light != "green"


@pytest.mark.parametrize("threshold", [0.5, 0.7])
def test_being_plain_keeps_the_ratio_and_bars_green_at_every_threshold(threshold, monkeypatch):
    ornate = compare(signed(1, 9), references(), policy=Policy(threshold))
    monkeypatch.setattr("models.signatures.signature.PLAIN", np.inf)
    plain = compare(extracted(signature(1, 9)).profile, references(), policy=Policy(threshold))
    assert (ornate.light, plain.light, topics(plain)) == ("green", "amber", ["plain"])
    assert plain.ratio == ornate.ratio


def test_it_is_found_on_a_filled_form_and_the_box_can_be_corrected():
    form, box = pasted(filled_form(), signature(1, 9), (1400, 860, 700, 190))
    found = extracted(form)
    assert overlap(found.profile.found[0].box, box) > 0.8
    assert compare(found.profile, references()).log10_lr > 0
    corrected = extracted(form, edits={0: PageEdits(crop=(100, 80, 600, 170))})
    assert corrected.profile.found[0].box[1] < 200


def filled_form():
    return pasted(printed_form((1100, 2200)), slip(2, lines=1), (100, 100, 1900, 130))[0]


@pytest.mark.parametrize("form", [lambda: printed_form((1100, 2200)), filled_form])
def test_an_unsigned_form_is_refused_as_unsigned(form):
    with pytest.raises(Unsigned):
        extracted(form())
    assert signature_boxes(*pages(form()), PageEdits()) == []


def test_of_two_signatures_on_a_form_both_are_listed_and_neither_is_picked():
    form, left = pasted(filled_form(), signature(2, 9), (200, 860, 700, 190))
    form, right = pasted(form, signature(1, 9), (1400, 860, 700, 190))
    with pytest.raises(SeveralSignatures):
        extracted(form)
    listed = sorted(signature_boxes(*pages(form), PageEdits()))
    assert [overlap(*each) > 0.7 for each in zip(listed, (left, right), strict=True)] == [True, True]


def test_writing_that_may_not_be_the_signature_is_red_only_once_it_is_boxed():
    form, box = pasted(printed_form((1100, 2200)), slip(2, lines=1)[:, :900], (1500, 860, 330, 110))
    found, boxed = (extracted(form, edits=edits).profile for edits in (None, {0: PageEdits(crop=box)}))
    result = compare(profile_from_bytes(found.to_bytes()), references())
    assert (result.light, "doubtful_signature" in topics(result)) == ("amber", True)
    assert "doubtful_signature" not in topics(compare(boxed, references()))


def on_a_card(grey):
    return np.pad(grey, 200, constant_values=np.median(grey))


def with_streaks(card):
    card[:, 350::170] = card[:, 351::170] = 90
    return Page(card)


def with_cross_and_line(card):
    x, y, width, height = extracted(card).profile.found[0].box
    cv2.line(card, (x - 120, y + height), (x + width + 80, y + height), 40, 3)
    return Page(cv2.drawMarker(card, (x - 60, y + height - 35), 40, cv2.MARKER_TILTED_CROSS, 40, 3))


def with_stamp(card):
    colour = stamped(card, (card.shape[1] // 2 + 100, len(card) // 2))
    return Page(cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY), colour=colour)


@pytest.mark.parametrize("marked", [with_streaks, with_cross_and_line, with_stamp])
def test_marks_across_a_signature_are_taken_off_it(marked):
    (found,) = profile_of([marked(on_a_card(signature(1, 9)))], "signature").signatures
    clean = signed(1, 9).signatures[0]
    assert found.distances(clean).mean() < signed(1, 8).signatures[0].distances(clean).mean() * 0.7


@pytest.mark.parametrize("stretch", [0.5, 2])
def test_a_stretched_signature_is_not_red_for_that_but_a_strangers_still_is(stretch):
    own, other = (extracted(cv2.resize(signature(writer, 9), None, fx=1, fy=stretch)).profile for writer in (1, 2))
    assert compare(own, references()).light != "red"
    assert compare(other, references()).light == "red"


def test_a_poor_image_keeps_its_ratio_and_does_not_light_red():
    coarse = extracted(resized(signature(2, 9), 0.16)).profile
    result = compare(profile_from_bytes(coarse.to_bytes()), references())
    assert (result.light, result.log10_lr < -1, "poor_image" in topics(result)) == ("amber", True, True)


def test_a_long_underline_is_kept_but_a_ruled_line_is_not():
    def height_with(sag, overhang):
        grey = np.pad(signature(1, 9), ((0, 60), (150, 150)), "edge")
        x, y, width, height = extracted(grey).profile.found[0].box
        along = np.linspace(-1, 1, 50)
        line = np.column_stack(
            [x + width / 2 + (width / 2 + overhang) * along, y + height + 25 + sag * along**2]
        ).astype(np.int32)
        return extracted(cv2.polylines(grey, [line], False, 40, 3, cv2.LINE_AA)).profile.found[0].box[3] - height

    assert height_with(sag=0, overhang=1000) < 5 < 20 < height_with(sag=18, overhang=0)


def test_a_sheet_of_specimens_gives_several_references_but_no_questioned_signature():
    sheet = extracted(np.block([[signature(1, 0), signature(1, 1)], [signature(1, 2), signature(1, 3)]])).profile
    assert len(sheet.signatures) == 4
    assert compare(signed(1, 9), [sheet]).condition == "signature-several"
    with pytest.raises(SeveralSignatures):
        compare(sheet, references(2))


def test_of_two_peoples_signatures_neither_is_picked():
    with pytest.raises(SeveralSignatures):
        extracted(np.vstack([signature(1, 5), signature(2, 6)]))


@pytest.mark.parametrize("script", ["latin", "arabic"])
def test_text_gets_a_message(script):
    with pytest.raises(NotASignature):
        extracted(slip(1, script=script))


def test_a_blank_card_gets_a_message():
    with pytest.raises(Blank):
        extracted(np.full((300, 600), 245, np.uint8))


def test_the_overlay_marks_more_of_a_strangers_signature():
    def marked(writer):
        picture = explain(extracted(signature(writer, 9)), [extracted(signature(1))]).overlay.astype(int)
        return (picture[..., 0] - picture[..., 2] > 40).mean()

    assert marked(2) > marked(1) + 0.05
