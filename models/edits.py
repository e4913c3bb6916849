"""What an operator may tell the analysis about a page. Boxes are in the pixels of `Page.grey`."""

from collections.abc import Mapping
from dataclasses import dataclass

from scanner.page import Box


@dataclass(frozen=True)
class PageEdits:
    crop: Box | None = None
    """Use only the writing, or the signature, inside this box."""
    masks: tuple[Box, ...] = ()
    """Leave out the writing inside these boxes."""
    transcript: str | None = None
    """The page's text, a line to a line, to be mapped onto the image."""
    lexicon: tuple[str, ...] = ()
    """The words that the page may hold."""
    rejected: tuple[Box, ...] = ()
    """Wrong cuts: the lexemes and characters in these boxes are not evidence."""
    alone: bool = False
    """Use this page, and none of the sample's others."""
    boxes: tuple[Box, ...] = ()
    """The boxes that the operator drew, from which `crop` and the masks between them were made."""
    added: bool = False
    """The page was added to the writing in question, so it counts only if it is shown to be in the same hand."""


Edits = Mapping[int, PageEdits]
"""By page number, counted from 0 through all of a sample's files."""
