"""Lines set in open fonts, which show the recogniser words and letters that the corpus lacks."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from models.scripts import SCRIPTS, ScriptName, orthography_of
from models.training.reading.lines import Example, example_of

FONT_FOLDER = Path("/usr/share/fonts")
FONT_SIZE = 40
CAPITALS_SHARE = 0.25
"""Forms are often filled in capitals, of which running text has few."""


def rendered_examples(
    sentences: list[str], script: ScriptName, count: int, random: np.random.Generator
) -> list[Example]:
    names = orthography_of(script).fonts
    paths = sorted(path for path in FONT_FOLDER.rglob("*.[ot]tf") if path.stem in names)
    fonts = [ImageFont.truetype(path, FONT_SIZE) for path in paths]
    words = [word for sentence in sentences for word in sentence.split() if word.isalpha()]
    distinct = sorted(set(words))
    examples = []
    for _ in range(count if fonts and words else 0):
        chosen = [pool[random.integers(len(pool))] for pool in (words, distinct) for _ in range(3)]
        if not SCRIPTS[script].right_to_left and random.random() < 0.3:
            chosen.append(str(random.integers(10 ** random.integers(1, 7))))
        random.shuffle(chosen)
        text = " ".join(chosen)
        if random.random() < 2 * CAPITALS_SHARE:
            text = text.upper() if random.random() < 0.5 else text.title()
        font = fonts[random.integers(len(fonts))]
        image = Image.new("L", (FONT_SIZE * (len(text) + 2), FONT_SIZE * 4))
        ImageDraw.Draw(image).text((FONT_SIZE, FONT_SIZE * 2.5), text, 255, font, anchor="ls")
        examples.append(example_of(np.asarray(image.crop(image.getbbox())), text, script))
    return examples
