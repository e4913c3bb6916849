"""Collecting the messages that the pages can show, for their translators.

`python -m webui.catalogue` brings each catalogue up to date, and lists what is still to be translated.
"""

from collections.abc import Iterator
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

from appliance.samples import PROVENANCE
from appliance.store.audit import ACTIONS
from appliance.store.cases import STATUSES
from appliance.system.precompile import PACKAGES, import_all
from models.evidence.opinion import PROPOSITIONS, SCALE, STRANGER_PROPOSITION
from models.features import macro
from models.text import letter_panels, style_panels
from scanner.errors import SamehandError
from webui.language import LOCALES

ROOT = Path(__file__).parents[1]
ENGLISH_ONLY = (
    "appliance/bank/clearing.py",
    "appliance/bank/folders.py",
    "appliance/bank/intake.py",
    "appliance/bank/register.py",
    "appliance/batch/**",
    "appliance/cli/**",
    "appliance/site_calibration.py",
    "appliance/system/updates/**",
    "appliance/validation/**",
    "appliance/work/export.py",
    "models/training/**",
    "webui/api/**",
    "webui/server.py",
)
"""The files whose messages only the command line and the API show."""
HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\nLanguage: {language}\\n"\n\n'


def _with_subclasses(cls: type[SamehandError]) -> Iterator[type[SamehandError]]:
    yield cls
    for subclass in cls.__subclasses__():
        yield from _with_subclasses(subclass)


def error_names() -> set[str]:
    """Return the name of every class of error in the product, so that a new one needs no entry here."""
    for package in PACKAGES:
        import_all(package)
    return {cls.__name__ for cls in _with_subclasses(SamehandError)}


def _marked_messages() -> Iterator[str]:
    # Each keyword is a callable, with the position of the argument that is a message.
    keywords = dict.fromkeys(["_", "N_", *error_names()], (1,)) | {"Note": (2,), "Check": (3,)}
    methods = [*((pattern, "ignore") for pattern in ENGLISH_ONLY), ("**.py", "python"), ("**.html", "jinja2")]
    options = {"**.html": {"silent": "false"}}

    def is_in_product(folder: str) -> bool:
        return Path(folder).relative_to(ROOT).parts[0] in PACKAGES

    for _, _, message, _, _ in extract_from_dir(ROOT, methods, options, keywords, directory_filter=is_in_product):
        yield str(message)


def messages() -> Iterator[str]:
    yield from _marked_messages()
    yield STRANGER_PROPOSITION
    for table in (SCALE, STATUSES, ACTIONS, PROVENANCE):
        yield from table.values()
    for names in (*PROPOSITIONS.values(), macro.NAMES, letter_panels.FEATURE_NAMES, style_panels.FEATURE_NAMES):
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
            file.write(HEADER.format(language=path.stem).encode())
            write_po(file, catalogue, width=0, omit_header=True, sort_output=True)
        for message in catalogue:
            if message.id and not message.string:
                print(f"{path.name}: {message.id}")
