import re
from string import Formatter

import pytest

from webui.catalogue import updated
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


def test_translations_keep_their_values(arabic):
    assert [english for english, text in arabic.items() if text and places(text) != places(english)] == []
