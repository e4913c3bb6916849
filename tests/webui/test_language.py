import re
from importlib import import_module
from string import Formatter

import pytest
from babel.messages.extract import extract_python

from appliance.system.precompile import PACKAGES
from scanner.errors import SamehandError
from webui.catalogue import ROOT, error_names, messages, updated
from webui.language import LANGUAGES, LOCALES


def places(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


@pytest.fixture(scope="module")
def arabic():
    assert {path.stem for path in LOCALES.glob("*.po")} | {"en"} == set(LANGUAGES)
    return {message.id: message.string for message in updated(LOCALES / "ar.po") if message.id}


def test_every_message_is_translated(arabic):
    assert len(arabic) > 400
    assert [english for english, text in arabic.items() if not re.search("[ء-ي]", text)] == []


def test_the_extractor_skips_no_f_string(capsys):
    assert "The appliance is busy. Try again in a few seconds." in set(messages())
    assert capsys.readouterr().err == ""


def errors_without_a_literal(path, names):
    with path.open("rb") as source:
        calls = list(extract_python(source, names, (), {}))
    for line, name, arguments, _ in calls:
        # A call without arguments has no line. It is a refusal with its class's own message.
        if line and not (arguments[0] if isinstance(arguments, tuple) else arguments):
            module = import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
            if issubclass(getattr(module, name, SamehandError), SamehandError):
                yield f"{path}:{line}"


def test_every_error_is_raised_with_a_literal_that_the_catalogue_can_hold():
    names = error_names()
    assert {"SamehandError", "Jammed", "SameScan", "Throttled", "WorkerCrashed"} <= names
    sources = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py") if "training" not in path.parts]
    assert [place for path in sources for place in errors_without_a_literal(path, names)] == []


def test_translations_keep_their_values(arabic):
    assert [english for english, text in arabic.items() if text and places(text) != places(english)] == []
