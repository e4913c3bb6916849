from threading import Event

import numpy as np
import pytest

from models.analysis import profile_of
from models.comparison import compare
from models.evidence.light import LIGHT_THRESHOLD
from scanner.devices.faults import Cancelled, FeederEmpty
from scanner.devices.simulated import SimulatedScanner
from scanner.files import read_pages
from scanner.specimens import Specimen, draw
from scanner.specimens.alphabets import SENTENCES
from scanner.specimens.hand import hand_of, seeded


def test_a_specimen_is_repeatable_and_each_sheet_is_new():
    first, again, second = (draw(Specimen(1, kind="signature", sheet=sheet)).grey for sheet in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, second)


@pytest.mark.parametrize("script", SENTENCES)
def test_every_word_can_be_written_and_never_twice_alike(script):
    hand, chance = hand_of(7, script), seeded(0)
    for word in set(" ".join(SENTENCES[script]).split()):
        once, twice = (np.vstack(hand.word(word, chance)) for _ in range(2))
        assert np.isfinite(once).all() and not np.array_equal(once, twice)


def test_the_simulated_scanner_feeds_marked_sheets_once():
    scanner = SimulatedScanner()
    scanner.load(Specimen(1), Specimen(2, "arabic"))
    sheets = list(scanner.scan())
    assert len(sheets) == 2
    for sheet in sheets:
        (stored,) = read_pages(sheet.original)
        assert stored.synthetic and np.array_equal(stored.grey, sheet.page.grey)
    with pytest.raises(FeederEmpty):
        list(scanner.scan())


def test_a_cancelled_job_leaves_no_sheet_for_the_next_case():
    scanner, cancel = SimulatedScanner(), Event()
    scanner.load(Specimen(1), Specimen(2))
    cancel.set()
    with pytest.raises(Cancelled):
        list(scanner.scan(cancel=cancel))
    with pytest.raises(FeederEmpty):
        list(scanner.scan())


@pytest.mark.parametrize("script", SENTENCES)
@pytest.mark.parametrize("kind", ["text", "signature"])
def test_specimens_pass_the_real_checks_and_get_the_opinions_they_should(script, kind):
    def profile(writer, sheet, forged=False):
        return profile_of([draw(Specimen(writer, script, kind, sheet, forged))], kind)

    known = [profile(1, 0)]
    same, other = (compare(profile(writer, 1), known) for writer in (1, 2))
    assert same.synthetic and other.log10_lr < 0 < same.log10_lr
    if kind == "text":
        assert known[0].script == script
    else:
        assert compare(profile(1, 2, forged=True), known).log10_lr < min(same.log10_lr, LIGHT_THRESHOLD)
