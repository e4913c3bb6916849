"""Sheets on which one writer wrote each letter and figure several times, one to a square cell."""

from dataclasses import dataclass
from string import ascii_lowercase, ascii_uppercase, digits

import cv2
import numpy as np

from models.training.corpus import Document
from models.training.strokes import pick
from scanner.page import Raster

ALPHABET_SET = "digilets"
ALPHABET = digits + ascii_lowercase + ascii_uppercase
"""Each row of a sheet holds these signs."""


@dataclass(frozen=True, eq=False)
class Alphabet:
    """One writer's letters and figures."""

    cells: dict[str, list[Raster]]

    @classmethod
    def of(cls, document: Document) -> "Alphabet":
        binary = (document.page().grey < 128).view(np.uint8)
        columns = np.hsplit(binary, len(ALPHABET))
        rows = len(binary) // columns[0].shape[1]
        return cls({sign: np.vsplit(column, rows) for sign, column in zip(ALPHABET, columns, strict=True)})

    @property
    def side(self) -> int:
        """This is the side of a cell, in pixels."""
        return len(self.cells["0"][0])

    def letter(self, rng: np.random.Generator, signs: str) -> Raster:
        """Give one of these signs without the paper to its left and right, in its place between top and bottom."""
        cell = pick(rng, self.cells[pick(rng, signs)])
        x, _, width, _ = cv2.boundingRect(cell)
        return cell[:, x : x + max(width, 1)]


def alphabets_of(documents: list[Document]) -> list[Alphabet]:
    return [Alphabet.of(each) for each in documents if each.set == ALPHABET_SET]
