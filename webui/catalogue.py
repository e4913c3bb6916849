"""Collecting the messages that the pages can show, for their translators.

`python -m webui.catalogue` brings each catalogue up to date, and lists what is still to be translated.
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.pofile import read_po, write_po

from appliance.samples import PROVENANCE
from appliance.store.audit import ACTIONS
from appliance.store.cases import STATUSES
from models.evidence.opinion import PROPOSITIONS, SCALE
from models.features import macro
from models.text import letter_panels
from webui.language import LOCALES

ROOT = Path(__file__).parents[1]
PACKAGES = ("webui", "appliance", "models", "scanner")
ENGLISH_ONLY = re.compile(
    r"appliance/(cli|batch|validation|site_calibration|system/updates|store/backup|work/export)|models/training|webui/(api|server)"
)
"""The messages of the command line and the API."""
HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\nLanguage: {language}\\n"\n\n'


def _errors(sources: list[Path]) -> set[str]:
    """The names of all the classes in the tree of errors."""
    classes = [found for path in sources for found in re.findall(r"^class (\w+)\((\w+)\)", path.read_text(), re.M)]
    names = {"SamehandError"}
    while fresh := {name for name, base in classes if base in names} - names:
        names |= fresh
    return names


def _in_python(path: Path, places: dict[str, int]) -> Iterator[str]:
    """`places` says which argument of each function is a message."""
    calls = (node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Call))
    for call in sorted(calls, key=lambda each: each.lineno):
        place = places.get(ast.unparse(call.func).rpartition(".")[2], len(call.args))
        yield from (str(each.value) for each in call.args[place : place + 1] if isinstance(each, ast.Constant))


def messages() -> Iterator[str]:
    for path in sorted((ROOT / "webui/templates").rglob("*.html")):
        yield from (str(found[1]) for found in extract_from_file("jinja2", path, options={"silent": "false"}))
    sources = [path for package in PACKAGES for path in sorted((ROOT / package).rglob("*.py"))]
    places = dict.fromkeys(["_", "N_", *_errors(sources)], 0) | {"Note": 1, "Check": 2}
    for path in sources:
        if not ENGLISH_ONLY.match(path.relative_to(ROOT).as_posix()):
            yield from _in_python(path, places)
    for table in (SCALE, STATUSES, ACTIONS, PROVENANCE):
        yield from table.values()
    for names in (*PROPOSITIONS.values(), macro.NAMES, letter_panels.FEATURE_NAMES):
        yield from names


def updated(path: Path) -> Catalog:
    with path.open("rb") as file:
        old = read_po(file)
    catalogue = Catalog(path.stem, fuzzy=False)
    for text in messages():
        catalogue.add(text, old[text].string if text in old else "")
    return catalogue


if __name__ == "__main__":
    for path in LOCALES.glob("*.po"):
        catalogue = updated(path)
        with path.open("wb") as file:
            file.write(
                f'msgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\nLanguage: {path.stem}\\n"\n\n'.encode()
            )
            write_po(file, catalogue, width=0, omit_header=True)
        for message in catalogue:
            if message.id and not message.string:
                print(f"{path.name}: {message.id}")
