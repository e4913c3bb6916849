import numpy as np
import pytest
import torch

from models.arabic_forms import positional_forms
from models.reading.alphabet import OTHER, classes_of, labels_of, spell, text_of
from models.reading.ctc import align, best_path, likelihoods, padded
from models.scripts import orthography_of


def frames_of(path):
    """Confident frames, with _ for a blank."""
    frames = np.full((len(path), len(orthography_of("latin").alphabet)), -9, np.float32)
    frames[np.arange(len(path)), [orthography_of("latin").alphabet.index(c.replace("_", "\0")) for c in path]] = 0
    return frames


def test_the_best_path_merges_repeats_unless_a_blank_parts_them():
    spelling = best_path(frames_of("_aa_l_ll_"))
    assert text_of(spelling.labels, "latin") == "all"
    assert spelling.at.tolist() == [2, 4.5, 7]


def test_alignment_places_a_letter_that_was_misread():
    spelling = align(frames_of("_c_o_t_"), labels_of("cat", "latin"))
    assert spelling.at.tolist() == [1.5, 3.5, 5.5]
    assert spelling.ln_p.tolist() == [0, -9, 0]


def test_alignment_passes_over_a_word_that_the_text_leaves_out():
    assert align(frames_of("a_ _xyz_ _b"), labels_of("a b", "latin")).at[[0, 2]].tolist() == [0.5, 10.5]


@pytest.mark.parametrize("text", ["abcd", "aaa"])
def test_more_letters_than_the_frames_can_hold_do_not_align(text):
    assert align(frames_of("aaa"), labels_of(text, "latin")) is None


def test_likelihoods_agree_with_torch():
    random = np.random.default_rng(0)
    frames = torch.from_numpy(random.normal(size=(60, 4))).log_softmax(1)
    words = [random.integers(1, 4, random.integers(1, 5)) for _ in range(50)]
    starts = random.integers(40, size=len(words))
    ends = starts + random.integers(8, 20, len(words))
    wanted = [
        -torch.nn.functional.ctc_loss(frames[start:end], torch.tensor(word), [end - start], [len(word)], 0, "sum")
        for word, start, end in zip(words, starts, ends, strict=True)
    ]
    assert likelihoods(frames.exp().numpy(), starts, ends, padded(words)) == pytest.approx(np.array(wanted))


@pytest.mark.parametrize(
    ("script", "typed", "spelt"),
    [
        ("latin", "Café  “naïve”\n— ok", 'Cafe "naive" - ok'),
        ("arabic", "كَتَبَ الكـــاتب ١٢", "كتب الكاتب 12"),
        ("arabic", "ﻻ", "لا"),
    ],
)
def test_typed_text_is_spelt_in_the_recognisers_letters(script, typed, spelt):
    assert spell(typed, script) == text_of(labels_of(typed, script), script) == spelt


def test_a_number_runs_against_arabic_writing():
    assert [orthography_of("arabic").alphabet[label] for label in labels_of("ب 12", "arabic")] == ["ب", " ", "2", "1"]


@pytest.mark.parametrize(
    ("word", "forms"),
    [
        ("كتب", ["كـ", "ـتـ", "ـب"]),
        ("ورد", ["و", "ر", "د"]),
        ("سلام", ["سـ", "ـلا", "م"]),
        ("التقى", ["الـ", "ـتـ", "ـقـ", "ـى"]),
        ("الحب", ["ا", "لحـ", "ـب"]),
        ("محمد", ["محـ", "ـمـ", "ـد"]),
        ("شيء", ["شـ", "ـي", "ء"]),
    ],
)
def test_arabic_text_maps_to_positional_forms_and_compounds(word, forms):
    assert positional_forms(word) == forms


def test_every_arabic_word_is_covered_by_known_classes():
    letters = [letter for letter in orthography_of("arabic").alphabet if letter.isalpha()]
    random = np.random.default_rng(0)
    for _ in range(3000):
        word = "".join(random.choice(letters + list("الم") * 4, random.integers(1, 6)))
        kinds, sizes = classes_of(word, "arabic")
        assert OTHER not in kinds and sum(sizes) == len(word)
    assert len(orthography_of("arabic").letter_classes) < 256
