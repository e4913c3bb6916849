"""Generated writing and its profiles, each made once."""

from functools import cache

from models.analysis import analyse
from scanner.specimens import Specimen, draw
from tests.models.scans import pages


@cache
def slip(writer, sheet=0, script="latin", lines=4):
    return draw(Specimen(writer, script, sheet=sheet, lines=lines)).grey


@cache
def signature(writer, sheet=0, forged=False):
    return draw(Specimen(writer, kind="signature", sheet=sheet, forged=forged)).grey


def analysed(*greys, kind="text", edits=None):
    return analyse(pages(*greys), kind, edits)


@cache
def text(writer, sheet=0, script="latin", lines=4):
    return analysed(slip(writer, sheet, script, lines)).profile


@cache
def signed(writer, sheet=0, forged=False):
    return analysed(signature(writer, sheet, forged), kind="signature").profile


def topics(result):
    return [note.topic for note in result.notes]
