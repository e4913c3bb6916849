import hashlib

import numpy as np
import pytest
from PIL import Image

from models.training import __main__ as recipes
from models.training.corpus import Document, documents
from models.training.reading.lines import seen_documents
from models.training.reading.writers import sheets_of
from tests.models.specimens import slip


def listed(folder, name, writers, sheets=2):
    (folder / name).mkdir()
    rows = [f"{writer}-{sheet}.png,{writer},train,latin" for writer in range(writers) for sheet in range(sheets)]
    (folder / name / "index.csv").write_text("\n".join(["file,writer,split,script", *rows]))


def writers(corpus, part):
    return {each.writer for each in documents(corpus, part)}


def test_a_new_collection_moves_nobody(tmp_path):
    before, after = tmp_path / "before", tmp_path / "after"
    for folder in (before, after):
        folder.mkdir()
        listed(folder, "slips", 20)
    listed(after, "cards", 30)
    assert len(writers(before, "calibrate")) == 8
    assert writers(before, "calibrate") == {each for each in writers(after, "calibrate") if each.startswith("slips")}


class Stop(Exception):
    pass


def test_no_network_is_fitted_on_a_calibration_writer(tmp_path, monkeypatch):
    """The rebuild runs with each network's descent left out, up to where calibration begins."""
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    listed(corpus, "slips", 5)
    for each in documents(corpus, "fit"):
        Image.fromarray(slip(1, lines=1)).save(each.path)
    opened, page = set(), Document.page
    monkeypatch.setattr(Document, "page", lambda document: opened.add(document.writer) or page(document))
    monkeypatch.setattr(recipes, "os", type("Untouched", (), {"environ": {}}))
    for recipe in (recipes.segmenter, recipes.classifier, recipes.style):
        monkeypatch.setattr(recipe, "train", lambda *unused: None)

    def read_letters(corpus, out, effort):
        opened.update(each.writer for each in seen_documents(corpus, "latin"))
        assert np.any([len(sheet.letters.kind) for sheet in sheets_of(corpus, "latin", effort)])
        raise Stop

    monkeypatch.setattr(recipes.reading, "train", read_letters)
    with pytest.raises(Stop):
        recipes.rebuild(corpus, tmp_path / "out", tmp_path / "work", 1.0)
    assert len(writers(corpus, "calibrate")) == 2
    assert opened == writers(corpus, "fit")


@pytest.mark.corpus
def test_the_split_of_the_public_corpus_stays_as_it_is(corpus):
    fit, calibrate, dev = (writers(corpus, part) for part in ("fit", "calibrate", "dev"))
    assert not fit & calibrate
    assert not (fit | calibrate) & dev
    assert hashlib.sha256(" ".join(sorted(calibrate)).encode()).hexdigest()[:12] == "b3d715c42f5d"
