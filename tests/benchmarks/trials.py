"""The trial lists beside the corpus, and their files' profiles."""

import os
from functools import cache
from pathlib import Path

import numpy as np

from models.analysis import profile_of
from models.comparison import compare
from models.evidence.result import SOURCES
from models.training.corpus import read_table
from scanner.errors import UnusableInput
from scanner.files import read_pages


def corpus_folder():
    return Path(os.environ["SAMEHAND_CORPUS"]).resolve()


def rows_of(name):
    """Each row's questioned file, its known files, and whether one person wrote them."""
    folder = corpus_folder().parent / "trials"
    place = cache(lambda file: (folder / file).resolve())
    return [
        (place(row["questioned"]), tuple(map(place, row["known"].split(";"))), row["same"] == "1")
        for row in read_table(folder / f"{name}.csv")
    ]


def kind_of(name):
    return "signature" if name.startswith("sig") else "text"


def attempt(pages, kind="text"):
    """A profile, or the refusal."""
    try:
        return profile_of(pages, kind)
    except UnusableInput as refusal:
        return refusal.with_traceback(None)


@cache
def profile(path, kind="text"):
    return attempt(read_pages(path), kind)


def ratio(questioned, known, sources=SOURCES):
    """NaN for a refusal or a withheld ratio."""
    if any(isinstance(each, UnusableInput) for each in (questioned, *known)):
        return np.nan
    try:
        given = compare(questioned, known, sources).ratio
    except UnusableInput:
        return np.nan
    return given.log10_lr if given else np.nan
