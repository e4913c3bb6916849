"""What was read on a page, as `inspect --json` gives it."""

from typing import Any

from models.features.letters.lexemes import LEXEMES
from models.features.letters.sample import PageReading
from models.reading.layout import hull_box


def describe(reading: PageReading) -> dict[str, Any]:
    """Boxes are in the pixels of the input file; the features' lengths are at the working size of Ink."""
    layout, letters, to_file = reading.layout, reading.letters, reading.ink.file_box
    lines = [
        {
            "box": list(to_file(line.box)),
            "text": line.text,
            "words": [{"box": list(to_file(word.box)), "text": word.text} for word in line.words],
        }
        for line in layout.lines
    ]
    lexemes = []
    for row in letters.lexeme_glyph.argsort(kind="stable"):
        lexeme, first = LEXEMES[letters.lexeme[row]], int(letters.lexeme_glyph[row])
        box = to_file(hull_box(layout.glyphs["box"][first : first + len(lexeme.text)]))
        values = zip(lexeme.features, letters.lexeme_values[row].tolist(), strict=False)
        features = {feature.name: round(value, 2) for feature, value in values}
        lexemes.append({"text": lexeme.text, "box": list(box), "features": features})
    return {"script": reading.ink.script, "lines": lines, "lexemes": lexemes}
