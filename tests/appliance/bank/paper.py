"""Cheques and signature cards, put together from signatures and blank paper."""

import csv
from functools import cache

import cv2
import numpy as np
import pypdfium2

from appliance.reports.card import blank_card
from appliance.samples import Original
from models.bank.blank_card import PANEL_TOPS, boxes_of_panel
from models.training.corpus import read_table
from scanner.files import encode, read_pages
from scanner.page import Page
from scanner.specimens import Specimen, draw

PEN = np.array([25, 30, 90])
CHEQUE_WIDTH, SIGNATURE_WIDTH, GAP = 1900, 400, 50
MILLIMETRE = 300 / 25.4
DESIGNS = ("check_001", "check_002", "check_003", "check_008")


def ink_of(grey):
    """The darkness of a signature from 0 to 1, cropped to its strokes."""
    ink = np.clip((np.median(grey) - 25 - grey.astype(float)) / 70, 0, 1)
    x, y, width, height = cv2.boundingRect((ink > 0.4).view(np.uint8))
    return ink[y : y + height, x : x + width]


@cache
def generated(writer, number=0):
    """Writer 2 signs in Arabic, and the others in Latin."""
    return ink_of(draw(Specimen(writer, "arabic" if writer == 2 else "latin", "signature", number)).grey)


@cache
def unlike_any(number=0):
    """Generated signatures in one script are much alike, so a stranger signs in the other."""
    return Original(f"stranger-{number}.png", encode([draw(Specimen(3, "arabic", "signature", number))]))


def sign(paper, ink, box):
    x, y, width, height = map(int, box)
    scale = min(width / ink.shape[1], height / ink.shape[0])
    ink = cv2.resize(ink, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)[..., None]
    x, y = x + (width - ink.shape[1]) // 2, y + (height - ink.shape[0]) // 2
    part = paper[y : y + ink.shape[0], x : x + ink.shape[1]]
    part[:] = part * (1 - ink) + PEN * ink


def file_of(paper, name, synthetic=True):
    page = Page(cv2.cvtColor(paper, cv2.COLOR_RGB2GRAY), 300, synthetic=synthetic, colour=paper)
    return Original(name, encode([page], name[name.rindex(".") :]))


def slip(name, *rows, pitch=(560, 260)):
    """Bare paper with rows of signatures, each in a box of 440 by 180 pixels."""
    paper = np.full((len(rows) * pitch[1] + 140, max(map(len, rows)) * pitch[0] + 100, 3), 250, np.uint8)
    for row, inks in enumerate(rows):
        for column, ink in enumerate(inks):
            sign(paper, ink, (100 + column * pitch[0], 100 + row * pitch[1], 440, 180))
    return file_of(paper, name)


def close_together(inks, gap, in_column=False):
    """A page with signatures at their own sizes, in a row or a column, and so many pixels between each two."""
    inks = [ink.T if in_column else ink for ink in inks]
    paper = np.zeros((max(len(ink) for ink in inks), sum(ink.shape[1] + gap for ink in inks)))
    left = 0
    for ink in inks:
        top = (len(paper) - len(ink)) // 2
        paper[top : top + len(ink), left : left + ink.shape[1]] = ink
        left += ink.shape[1] + gap
    grey = 250 - 215 * np.pad(paper.T if in_column else paper, 80)
    return Page(np.ascontiguousarray(grey, np.uint8), 300)


def printed_card(*panels, dpi=200):
    """The product's own card, with these signatures in each panel."""
    paper = pypdfium2.PdfDocument(blank_card("Harbour"))[0].render(dpi / 72, rev_byteorder=True).to_numpy()
    paper = paper[..., :3].copy()
    for top, inks in zip(PANEL_TOPS, panels, strict=False):
        for (x, y, width, height), ink in zip(boxes_of_panel(top), inks, strict=False):
            sign(paper, ink, np.array([x + 12, y + 1, width - 24, height - 2]) * dpi / 25.4)
    return paper


class Corpus:
    """The signers of one set, and the blank cheque designs."""

    def __init__(self, folder, name="sig-cedar", split="dev"):
        self.folder, self.name = folder, name
        self.rows = [row for row in read_table(folder / name / "index.csv") if row["split"] == split]
        self.signers = sorted({row["writer"] for row in self.rows})
        self._designs = {}

    def path(self, signer, number, label="genuine"):
        theirs = [row for row in self.rows if (row["writer"], row["label"]) == (self.signers[signer], label)]
        return self.folder / self.name / theirs[number]["file"]

    def ink(self, signer, number, label="genuine"):
        return ink_of(next(read_pages(self.path(signer, number, label))).grey)

    def _design(self, name):
        if name not in self._designs:
            fields = read_table(self.folder / "field-cheques/fields.csv")
            (field,) = (row for row in fields if name in row["file"] and row["field"] == "signature")
            blank = next(read_pages(self.folder / "field-cheques" / field["file"])).colour
            scale = CHEQUE_WIDTH / blank.shape[1]
            self._designs[name] = cv2.resize(blank, None, fx=scale, fy=scale), [scale * int(field[k]) for k in "xywh"]
        return self._designs[name]

    def cheque(self, design, *inks):
        """A design with signatures side by side, from the right of its signature field."""
        blank, (x, y, width, height) = self._design(DESIGNS[design % len(DESIGNS)])
        paper = blank.copy()
        for place, ink in enumerate(inks, 1):
            sign(paper, ink, (x + width - place * (SIGNATURE_WIDTH + GAP) + GAP / 2, y, SIGNATURE_WIDTH, height - 20))
        return paper


def write_list(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header.split(","), *rows])
    return path
