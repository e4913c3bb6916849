"""English and Arabic, through gettext catalogues."""

import io
from datetime import datetime
from functools import cache
from gettext import GNUTranslations, NullTranslations
from pathlib import Path

from babel.dates import format_datetime
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from flask import session

from appliance.answers import error_message
from scanner.errors import SamehandError
from webui.protection import station

LANGUAGES = {"en": "English", "ar": "العربية"}
LOCALES = Path(__file__).parent / "locales"


@cache
def translations(language: str) -> NullTranslations:
    if language == "en":
        return NullTranslations()
    # Compiled here, so that no binary catalogue can fall behind its source.
    with (LOCALES / f"{language}.po").open("rb") as source:
        write_mo(compiled := io.BytesIO(), read_po(source), use_fuzzy=False)
    return GNUTranslations(io.BytesIO(compiled.getvalue()))


def language() -> str:
    return session.get("language") or station().settings.counter.language


def _(template: str, /, **values: object) -> str:
    text = translations(language()).gettext(template) if template else ""
    if language() == "ar":
        # Isolated, so that a Latin name or a signed number keeps its own direction.
        values = {name: f"\u2068{each}\u2069" if isinstance(each, str) else each for name, each in values.items()}
    return text.format(**values) if values else text


def translated_error(error: SamehandError) -> str:
    return error_message(error, _)


def moment(stored: str) -> str:
    """In the device's time zone."""
    local = datetime.fromisoformat(stored).astimezone().replace(tzinfo=None)
    return format_datetime(local, "d MMM y, HH:mm" if language() == "en" else "d MMMM y، HH:mm", locale=language())
